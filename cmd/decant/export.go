package main

import (
	"fmt"
	"net/http"
	"net/url"

	"github.com/spf13/cobra"

	"decant/manifest"
	"decant/problem"
)

func exportCommand() *cobra.Command {
	var client apiClient
	var all, asJSON bool
	cmd := &cobra.Command{
		Use:   "export NAME...",
		Short: "Print datasets and their connections as a file for apply",
		RunE: func(cmd *cobra.Command, names []string) error {
			if all == (len(names) > 0) {
				return problem.New(problem.Usage, "Name the datasets to export, or give --all.")
			}
			exported, err := callAPI[manifest.Manifest](cmd.Context(), &client, http.MethodGet, "manifest?"+url.Values{"name": names}.Encode(), nil)
			if err != nil {
				return err
			} else if asJSON {
				return printJSON(cmd.OutOrStdout(), exported)
			}
			_, err = fmt.Fprintf(cmd.OutOrStdout(), "# yaml-language-server: $schema=%s\n%s", client.url("manifest.schema.json"), exported.YAML())
			return err
		},
	}
	client.addFlags(cmd.Flags())
	cmd.Flags().BoolVar(&all, "all", false, "export all of the team's datasets and connections")
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON in place of YAML")
	return cmd
}
