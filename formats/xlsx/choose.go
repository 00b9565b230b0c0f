package xlsx

import (
	"slices"
	"strconv"
	"strings"

	"decant/problem"
)

// chooseSheet returns the sheet with the wanted name or number. By default it is the first visible one with more
// than a few notes, and if possible not named as front matter, with a warning if others have rows too.
func (r *Reader) chooseSheet(wanted string) (sheet, error) {
	sheets := r.sheet.sheets
	for _, s := range sheets {
		r.info.Sheets = append(r.info.Sheets, s.name)
	}
	if wanted != "" {
		if i := slices.IndexFunc(sheets, func(s sheet) bool { return strings.EqualFold(s.name, wanted) }); i >= 0 {
			return sheets[i], nil
		}
		if n, err := strconv.Atoi(wanted); err == nil && n >= 1 && n <= len(sheets) {
			return sheets[n-1], nil
		}
		return sheet{}, problem.New(problem.BadInput, "it has no sheet %q. Choose one of: %s.", wanted, r.sheetNames()).At("reader.sheet")
	}
	var filled []sheet
	var chosen sheet
	best := 0
	for _, s := range sheets {
		grade, err := r.sheet.content(s)
		if err != nil {
			return sheet{}, err
		}
		if grade == nothing {
			continue
		}
		filled = append(filled, s)
		rank := 2 * int(grade)
		if !s.hidden {
			rank += 2 * int(table)
		}
		if !isFrontMatter(s.name) {
			rank++
		}
		if rank > best {
			chosen, best = s, rank
		}
	}
	if len(filled) == 0 {
		return sheet{}, problem.New(problem.BadInput, "the workbook is empty. Check that the export finished.")
	}
	var others []string
	for _, s := range filled {
		if s != chosen {
			others = append(others, strconv.Quote(s.name))
		}
	}
	if len(others) > 0 {
		r.info.Warn("Only the sheet %q was read. Set the sheet to read another: %s.", chosen.name, strings.Join(others, ", "))
	}
	return chosen, nil
}

// isFrontMatter knows the names of sheets that explain the data, often in a table of their own.
func isFrontMatter(name string) bool {
	return slices.Contains([]string{
		"about", "contents", "cover", "info", "information", "legend", "metadata", "notes", "read me", "readme", "table of contents",
		"hinweise", "impressum", "inhalt", "inhaltsverzeichnis", "sommaire", "lisez-moi", "índice", "notas", "inhoud", "toelichting", "目次",
	}, strings.ToLower(strings.TrimSpace(name)))
}

func (r *Reader) sheetNames() string {
	names := make([]string, len(r.info.Sheets))
	for i, name := range r.info.Sheets {
		names[i] = strconv.Quote(name)
	}
	return strings.Join(names, ", ")
}
