package charset

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
)

const (
	western = "windows-1252"
	// westernLead is how much more plausible another code page must be than the most common one.
	westernLead = 0.12
	// Fewer bytes beyond ASCII than leastEvidence cannot tell code pages apart, and more than mostEvidence add nothing.
	leastEvidence, mostEvidence = 4, 2000
)

// language is a code page with the letters that one language, or a few alike, writes most in it.
type language struct {
	codePage string
	letters  string
	// script is set for an alphabet other than Latin.
	script *unicode.RangeTable
	// A two-byte code page keeps its common characters under the lead bytes from firstLead to lastLead.
	firstLead, lastLead byte
}

func languages() []language {
	return []language{
		{codePage: "windows-1250", letters: "áčďéěíňóřšťúůýžäôľĺŕ"},
		{codePage: "windows-1250", letters: "ąćęłńóśźż"},
		{codePage: "windows-1250", letters: "čćđšž"},
		{codePage: "windows-1250", letters: "ăâîşţ"},
		{codePage: "windows-1250", letters: "áéíóöőúüű"},
		{codePage: "windows-1254", letters: "çğıiöşüâ"},
		{codePage: "windows-1257", letters: "ąčęėįšųūžāēģīķļņ"},
		{codePage: "windows-1251", letters: "оеаинтсрвлкмдпуяі", script: unicode.Cyrillic},
		{codePage: "koi8-r", letters: "оеаинтсрвлкмдпуя", script: unicode.Cyrillic},
		{codePage: "windows-1253", letters: "αοιετσνηυρπκμλςάίέόή", script: unicode.Greek},
		{codePage: "windows-1255", letters: "יוהלארתבמשנםד", script: unicode.Hebrew},
		{codePage: "windows-1256", letters: "اليمونرتبةعدسه", script: unicode.Arabic},
		{codePage: "windows-874", letters: "านรอกเงมยลวดทสีัิ่้", script: unicode.Thai},
		{codePage: "gbk", firstLead: 0xB0, lastLead: 0xD7},
		{codePage: "shift_jis", firstLead: 0x88, lastLead: 0x98},
		{codePage: "euc-kr", firstLead: 0xB0, lastLead: 0xC8},
		{codePage: "big5", firstLead: 0xA4, lastLead: 0xC6},
		{codePage: "euc-jp", firstLead: 0xB0, lastLead: 0xCF},
	}
}

// guessCodePage returns the code page in which text, which is not UTF-8, spells the most plausible words.
func guessCodePage(text []byte) string {
	words, evidence := foreignWords(text)
	if evidence < leastEvidence {
		return western
	}
	best, bestScore := western, language{codePage: western}.plausibility(words)+westernLead
	for _, l := range languages() {
		if score := l.plausibility(words); score > bestScore {
			best, bestScore = l.codePage, score
		}
	}
	return best
}

// foreignWords returns the words that have bytes beyond ASCII, and the number of those bytes. Digits, spaces and
// commas are never the second byte of a character, so words are cut only there.
func foreignWords(text []byte) (words []byte, evidence int) {
	for start := 0; start < len(text) && evidence < mostEvidence; {
		end, foreign := start, 0
		for ; end < len(text) && text[end] >= '@' && end-start < mostEvidence; end++ {
			if text[end] >= utf8.RuneSelf {
				foreign++
			}
		}
		if foreign > 0 {
			words, evidence = append(append(words, text[start:end]...), ' '), evidence+foreign
		}
		start = end + 1
	}
	return words, evidence
}

// plausibility is the mean score of the characters beyond ASCII, about 1 for real text.
func (l language) plausibility(words []byte) float64 {
	codePage, _ := htmlindex.Get(l.codePage)
	decoded, _ := codePage.NewDecoder().Bytes(words)
	runes := []rune("  " + string(decoded) + " ")
	encoder := codePage.NewEncoder()
	var sum, count float64
	for i, r := range runes {
		if r < utf8.RuneSelf {
			continue
		}
		count++
		before, after := runes[i-1], runes[i+1]
		switch {
		case r == utf8.RuneError || unicode.IsControl(r) || unicode.Is(unicode.Co, r):
			sum -= 3
		case l.firstLead != 0:
			sum += l.ideographScore(before, r, after, encoder)
		case !unicode.IsLetter(r) && !unicode.IsMark(r) || r == 'ª' || r == 'º' || r == 'µ':
			sum += symbolScore(before, r, after)
		case unicode.IsUpper(r) && unicode.IsLower(before):
			sum--
		case l.script != nil:
			sum += l.alphabetScore(before, r, after)
		case before >= utf8.RuneSelf && runes[i-2] >= utf8.RuneSelf:
			// Three accents in a row are rare in any Latin script.
		default:
			sum += l.latinScore(r, after)
		}
	}
	return sum / max(count, 1)
}

func isASCIILetter(r rune) bool { return r < utf8.RuneSelf && unicode.IsLetter(r) }

func symbolScore(before, r, after rune) float64 {
	switch {
	case strings.ContainsRune("’‘“”„–—…«»\u00A0", r):
		return 1
	case unicode.IsLetter(before) && unicode.IsLetter(after) && r != '´' && r != '·':
		return -1
	case before >= utf8.RuneSelf || unicode.IsLower(after) && !strings.ContainsRune("¿¡µ´·", r):
		return 0
	case unicode.IsLetter(before) && strings.ContainsRune("¹¿£¥¾¼", r):
		return 0
	}
	return 1
}

func (l language) latinScore(r, after rune) float64 {
	r = unicode.ToLower(r)
	switch {
	case l.codePage != western && strings.ContainsRune(l.letters, r):
		return 1
	case l.codePage != western:
		return -0.3
	case strings.ContainsRune("ýþðÿšžƒ", r), strings.ContainsRune("ìù", r) && unicode.IsLetter(after):
		return 0.3
	}
	// Lists of names mix the Western languages freely, so all their letters count.
	return 1
}

func (l language) alphabetScore(before, r, after rune) float64 {
	switch {
	case !unicode.Is(l.script, r) || isASCIILetter(before) || isASCIILetter(after):
		return -1
	case before < utf8.RuneSelf && after < utf8.RuneSelf:
		return 0.3
	case unicode.IsUpper(r) && unicode.IsUpper(before):
		if strings.ContainsRune(l.letters, unicode.ToLower(r)) {
			return 1.12
		}
		return 0.3
	case strings.ContainsRune(l.letters, unicode.ToLower(r)):
		return 1.15
	}
	return 0.4
}

func (l language) ideographScore(before, r, after rune, encoder *encoding.Encoder) float64 {
	japanese := l.codePage == "shift_jis" || l.codePage == "euc-jp"
	stored, _ := encoder.String(string(r))
	switch {
	case isASCIILetter(before) && unicode.IsLower(before) || isASCIILetter(after) && unicode.IsLower(after):
		return -0.5
	case len(stored) != 2:
		return 0.2
	case r >= 'ぁ' && r <= 'ー' && japanese:
		return 1.3
	case r >= '\u3000' && r <= '〕' || r >= '！' && r <= '～':
		return 1
	case stored[0] < l.firstLead || stored[0] > l.lastLead || stored[1] < 0xA1 && l.codePage != "shift_jis" && l.codePage != "big5":
		return 0.1
	case l.codePage == "euc-kr":
		return 1.2 // its range lies inside that of GBK, so staying in it says more
	}
	return 1.1
}
