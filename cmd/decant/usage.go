package main

import (
	"fmt"
	"slices"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"decant/problem"
	"decant/wording"
)

// unknownCommand stands in for Cobra's error, which spreads its suggestions over several lines.
func unknownCommand(root *cobra.Command, name string) *problem.Error {
	if alike := root.SuggestionsFor(name); len(alike) > 0 {
		return problem.New(problem.Usage, "There is no command %q. Did you mean `decant %s`?", name, alike[0])
	}
	return problem.New(problem.Usage, "There is no command %q; see `decant --help`.", name)
}

// requireFlags names the required flags that are missing, as they are typed.
func requireFlags(flags *pflag.FlagSet) error {
	var missing []string
	flags.VisitAll(func(flag *pflag.Flag) {
		if slices.Contains(flag.Annotations[cobra.BashCompOneRequiredFlag], "true") && !flag.Changed {
			missing = append(missing, "--"+flag.Name)
		}
	})
	if len(missing) == 0 {
		return nil
	}
	return fmt.Errorf("this command needs %s", wording.List(missing))
}
