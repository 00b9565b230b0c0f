// Package manual writes the function reference from the registry.
package manual

import (
	"errors"
	"fmt"
	"strings"

	"decant/expr"
)

const marker = "<!-- The rest of this page is written by go generate ./expr -->\n"

// Refresh returns the page with a new reference after its marker.
func Refresh(page string) (string, error) {
	introduction, _, found := strings.Cut(page, marker)
	if !found {
		return "", errors.New("the page lacks the line " + marker)
	}
	var out strings.Builder
	out.WriteString(introduction + marker)
	group := ""
	for _, f := range expr.Functions() {
		if f.Group != group {
			group = f.Group
			fmt.Fprintf(&out, "\n### %s\n\n| Function | What it gives | Example |\n|---|---|---|\n", group)
		}
		cells := []string{"`" + strings.Join(f.Signatures, "`<br>`") + "`", describe(f), "`" + f.Example + "` gives `" + f.Result + "`"}
		for _, cell := range cells {
			out.WriteString("| " + strings.ReplaceAll(cell, "|", `\|`) + " ")
		}
		out.WriteString("|\n")
	}
	return out.String(), nil
}

func describe(f expr.Function) string {
	text := strings.NewReplacer("<", "&lt;", "*", `\*`, "_", `\_`, "$", `\$`, `\`, `\\`).Replace(f.Help)
	if len(f.Aliases) > 0 {
		text += " Also named `" + strings.Join(f.Aliases, "`, `") + "`."
	}
	if f.NeedsPinot15 {
		text += " **Not in 0.11.**"
	}
	if f.OnPinot011 != "" {
		text += " **On 0.11:** " + f.OnPinot011
	}
	return text
}
