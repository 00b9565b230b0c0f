package main

import (
	"fmt"
	"os"
	"strings"

	"github.com/spf13/pflag"
)

const variableAnnotation = "variable"

// allowVariables lets a DECANT_* variable stand in for each named flag: DECANT_DATA_DIR for --data-dir.
func allowVariables(flags *pflag.FlagSet, names ...string) {
	for _, name := range names {
		flag := flags.Lookup(name)
		variable := "DECANT_" + strings.ToUpper(strings.ReplaceAll(name, "-", "_"))
		flag.Usage += " ($" + variable + ")"
		_ = flags.SetAnnotation(name, variableAnnotation, []string{variable})
	}
}

// applyEnvironment sets each flag that was not given from its variable.
func applyEnvironment(flags *pflag.FlagSet) error {
	var err error
	flags.VisitAll(func(flag *pflag.Flag) {
		for _, variable := range flag.Annotations[variableAnnotation] {
			// The value may be a secret, so the error leaves it out.
			if value := os.Getenv(variable); value != "" && !flag.Changed && flags.Set(flag.Name, value) != nil {
				err = fmt.Errorf("%s is not a valid value for --%s", variable, flag.Name)
			}
		}
	})
	return err
}
