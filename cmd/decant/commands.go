package main

import "github.com/spf13/cobra"

// addCommands gives root its commands, in the groups under which the help lists them.
func addCommands(root *cobra.Command) {
	for _, group := range []struct {
		title    string
		commands []*cobra.Command
	}{
		{"Run Decant:", []*cobra.Command{upCommand(), serveCommand(), workerCommand(), sandboxCommand(), rotateKeyCommand()}},
		{"Load files, without a server:", []*cobra.Command{inspectCommand(), buildCommand(), loadCommand(), backfillCommand()}},
		{"Compare upsert replicas:", []*cobra.Command{diagnoseCommand(), snapshotCommand()}},
		{"Keep datasets as code:", []*cobra.Command{applyCommand(), exportCommand()}},
		{"Manage access:", []*cobra.Command{teamCommand(), userCommand(), tokenCommand(), auditCommand()}},
	} {
		root.AddGroup(&cobra.Group{ID: group.title, Title: group.title})
		for _, command := range group.commands {
			command.GroupID = group.title
			root.AddCommand(command)
		}
	}
}
