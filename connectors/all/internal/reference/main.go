// Command reference rewrites the tables of settings in the page that it is given.
package main

import (
	"fmt"
	"log"
	"os"
	"strings"

	"decant/connectors"
	"decant/connectors/all"
)

// marker ends the part of the page that people write.
const marker = "<!-- The rest of this page is written by `go generate ./connectors/all`. -->\n"

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: reference PAGE")
	}
	page, err := os.ReadFile(os.Args[1])
	if err != nil {
		log.Fatal(err)
	}
	written, _, found := strings.Cut(string(page), marker)
	if !found {
		log.Fatalf("%s lacks the line %s", os.Args[1], marker)
	}
	if err := os.WriteFile(os.Args[1], []byte(written+marker+tables(all.Registry())), 0o644); err != nil {
		log.Fatal(err)
	}
}

func tables(registry connectors.Registry) string {
	var page strings.Builder
	for _, connector := range registry {
		fmt.Fprintf(&page, "\n### %s (`%s`)\n\n%s", connector.Label, connector.Kind, connector.Help)
		if connector.PathExample != "" {
			fmt.Fprintf(&page, " A path looks like `%s`.", connector.PathExample)
		}
		if len(connector.Settings) == 0 {
			page.WriteString(" It has no settings.\n")
			continue
		}
		page.WriteString("\n\n| Key | Meaning | Values | Applies |\n|---|---|---|---|\n")
		for _, setting := range connector.Settings {
			fmt.Fprintf(&page, "| `%s` | **%s.** %s | %s | %s |\n", setting.Key, setting.Label, cell(setting.Help), cell(values(setting)), applies(setting))
		}
	}
	return page.String()
}

func cell(text string) string {
	return strings.NewReplacer("|", `\|`, "\n", " ").Replace(strings.TrimSpace(text))
}

func values(setting connectors.Setting) string {
	var notes []string
	if setting.Required && setting.Default == "" {
		notes = append(notes, "Required.")
	}
	if setting.Secret {
		notes = append(notes, "Secret.")
	}
	if setting.Type == connectors.Switch {
		notes = append(notes, "`true` or `false`.")
	}
	for _, choice := range setting.Choices {
		if choice.Ambient {
			choice.Label += " (ambient)"
		}
		notes = append(notes, "`"+choice.Value+"`: "+choice.Label+".")
	}
	if setting.Default != "" {
		notes = append(notes, "Default: `"+setting.Default+"`.")
	} else if setting.Example != "" {
		notes = append(notes, "Example: `"+setting.Example+"`.")
	}
	if setting.Address {
		notes = append(notes, "Changing it means entering the secrets again.")
	}
	return strings.Join(notes, "<br>")
}

func applies(setting connectors.Setting) string {
	if setting.When == nil {
		return "Always"
	}
	return "If `" + setting.When.Key + "` is `" + strings.Join(setting.When.Values, "` or `") + "`"
}
