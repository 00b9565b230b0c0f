package main

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"decant/jobs"
	"decant/service"
)

// operator is a command's way into the service. Having the database, it needs no sign-in.
type operator struct {
	*service.Service
	actor     service.Actor
	out       io.Writer
	publicURL string
	asJSON    bool
}

// operatorCommand makes a command that takes as many arguments as its usage names.
func operatorCommand(usage, short string, work func(ctx context.Context, o operator, args []string) error) *cobra.Command {
	var settings serverSettings
	var team string
	var o operator
	cmd := &cobra.Command{Use: usage, Short: short, Args: cobra.ExactArgs(strings.Count(usage, " "))}
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		db, closeDatabase, err := settings.openStored(cmd)
		if err != nil {
			return err
		}
		defer func() { err = cmp.Or(err, closeDatabase()) }()
		o.out = cmd.OutOrStdout()
		if o.Service, err = service.New(jobs.Resources{Store: db}, service.Options{}); err != nil {
			return err
		}
		if o.actor, err = o.Operator(cmd.Context(), team); err != nil {
			return err
		}
		return work(cmd.Context(), o, args)
	}
	settings.addStorageFlags(cmd)
	flags := cmd.Flags()
	flags.StringVar(&team, "team", "", "`name` of the team to act in (default: the first)")
	flags.StringVar(&o.publicURL, "public-url", "http://"+defaultListen, "`URL` at which people reach Decant, for links")
	flags.BoolVar(&o.asJSON, "json", false, "print one JSON document")
	allowVariables(flags, "public-url")
	return cmd
}

// printRecords prints a line of cells for each, or all as JSON.
func printRecords[T any](o operator, records []T, cells func(T) []string) error {
	if o.asJSON {
		return printJSON(o.out, service.Page[T]{Items: records})
	}
	table := tabwriter.NewWriter(o.out, 0, 0, 2, ' ', 0)
	for _, record := range records {
		fmt.Fprintln(table, strings.Join(cells(record), "\t"))
	}
	return table.Flush()
}

func (o operator) printLink(link service.Link, err error) error {
	switch {
	case err != nil:
		return err
	case o.asJSON:
		return printJSON(o.out, link)
	}
	_, err = fmt.Fprintf(o.out, "Send this link to %s. It works once, until %s.\n%s%s\n",
		link.Email, link.ExpiresAt.Format(time.RFC3339), strings.TrimRight(o.publicURL, "/"), link.Path)
	return err
}

// confirm says that a change is made, unless err says otherwise.
func (o operator) confirm(err error) error {
	switch {
	case err != nil:
		return err
	case o.asJSON:
		return printJSON(o.out, map[string]bool{"done": true})
	}
	_, err = fmt.Fprintln(o.out, "Done.")
	return err
}

func commandGroup(name, short string, commands ...*cobra.Command) *cobra.Command {
	group := &cobra.Command{Use: name, Short: short, Args: cobra.NoArgs, RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() }}
	group.AddCommand(commands...)
	return group
}

func teamCommand() *cobra.Command {
	return commandGroup("team", "List and create teams",
		operatorCommand("list", "List the teams", func(ctx context.Context, o operator, _ []string) error {
			teams, err := o.Teams(ctx, o.actor)
			if err != nil {
				return err
			}
			return printRecords(o, teams, func(t service.Team) []string { return []string{t.ID, t.Name} })
		}),
		operatorCommand("create NAME", "Create a team", func(ctx context.Context, o operator, args []string) error {
			_, err := o.CreateTeam(ctx, o.actor, service.TeamInput{Name: args[0]})
			return o.confirm(err)
		}))
}

func userCommand() *cobra.Command {
	return commandGroup("user", "Invite people, change their roles and reset their passwords",
		operatorCommand("list", "List a team's people", func(ctx context.Context, o operator, _ []string) error {
			members, err := o.Members(ctx, o.actor)
			if err != nil {
				return err
			}
			return printRecords(o, members, func(m service.Member) []string { return []string{m.Email, string(m.Role), m.Name} })
		}),
		operatorCommand("invite EMAIL ROLE", "Print a link to join as viewer, editor or administrator", func(ctx context.Context, o operator, args []string) error {
			return o.printLink(o.Invite(ctx, o.actor, service.InvitationInput{Email: args[0], Role: service.Role(args[1])}))
		}),
		operatorCommand("role EMAIL ROLE", "Change a member's role", func(ctx context.Context, o operator, args []string) error {
			_, err := o.SetRole(ctx, o.actor, args[0], service.RoleInput{Role: service.Role(args[1])})
			return o.confirm(err)
		}),
		operatorCommand("remove EMAIL", "Take a person out of a team", func(ctx context.Context, o operator, args []string) error {
			return o.confirm(o.RemoveMember(ctx, o.actor, args[0]))
		}),
		operatorCommand("reset-password EMAIL", "Print a link to set a new password", func(ctx context.Context, o operator, args []string) error {
			return o.printLink(o.ResetPassword(ctx, o.actor, args[0]))
		}))
}

func tokenCommand() *cobra.Command {
	return commandGroup("token", "List and revoke API tokens",
		operatorCommand("list", "List a team's API tokens", func(ctx context.Context, o operator, _ []string) error {
			tokens, err := o.APITokens(ctx, o.actor)
			if err != nil {
				return err
			}
			return printRecords(o, tokens, func(t service.APIToken) []string {
				return []string{t.ID, t.Email, string(t.Role), t.ExpiresAt.Format(time.DateOnly), t.Name}
			})
		}),
		operatorCommand("revoke ID", "Revoke an API token", func(ctx context.Context, o operator, args []string) error {
			return o.confirm(o.RevokeAPIToken(ctx, o.actor, args[0]))
		}))
}

func auditCommand() *cobra.Command {
	var filter service.AuditFilter
	var cmd *cobra.Command
	cmd = operatorCommand("audit", "Export the audit log of all teams, or of one, as CSV or JSON", func(ctx context.Context, o operator, _ []string) error {
		format := "csv"
		if filter.AllTeams = !cmd.Flags().Changed("team"); o.asJSON {
			format = "json"
		}
		return o.ExportAuditLog(ctx, o.actor, filter, format, o.out)
	})
	flags := cmd.Flags()
	flags.Lookup("team").Usage = "`name` of the only team to export"
	flags.StringVar(&filter.Actor, "actor", "", "`part` of a name, an e-mail address or a token's name")
	flags.StringVar(&filter.Action, "action", "", "`part` of an action, such as delete")
	flags.StringVar(&filter.Object, "object", "", "an id, a kind, or `part` of a name")
	flags.StringVar(&filter.Outcome, "outcome", "", "done or refused")
	flags.StringVar(&filter.From, "from", "", "first `day`, in UTC")
	flags.StringVar(&filter.To, "to", "", "last `day`, in UTC")
	return cmd
}
