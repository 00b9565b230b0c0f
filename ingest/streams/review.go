package streams

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"decant/connectors"
	"decant/dataset"
	"decant/mapping"
	"decant/pinot"
	"decant/problem"
	"decant/wording"
)

// Findings are what a person should know before a stream table is made.
type Findings struct {
	Warnings []string `json:"warnings"`
	// Variables must be set for every controller and server before the table is made.
	Variables []dataset.Variable `json:"variables"`
	// SecretsInClear says that Pinot will show the stream's secrets to whoever may read the table's config.
	SecretsInClear bool `json:"secrets_in_clear"`
	// Prerequisites are what capturing a table's changes needs of its database.
	Prerequisites []connectors.Prerequisite `json:"prerequisites,omitempty"`
	// Config is the real-time half's, without secrets. It is nil if the cluster could not be asked.
	Config *pinot.TableConfig `json:"-"`
}

// Review checks the table against its cluster and its stream, and creates nothing. A problem.List says why it cannot
// be made; the Findings are set even then. Whether its name is free is for CheckName to say.
func (t Table) Review(ctx context.Context) (Findings, error) {
	f := Findings{Warnings: []string{}, Variables: []dataset.Variable{}}
	table, client, err := t.plan(ctx)
	if table.Config.Name != "" {
		f.Config, f.SecretsInClear, f.Variables = new(table.Config.Masked()), table.InClear, append(f.Variables, table.Variables...)
	}
	if err != nil {
		return f, err
	}
	t.addWarnings(&f)
	if err := t.reviewCapture(ctx, &f); err != nil {
		return f, err
	}
	if table.UnseenPlugin != "" {
		f.Warnings = append(f.Warnings, "These messages need the plugin "+table.UnseenPlugin+", and this cluster does not list its plugins. "+
			"If its servers lack that one, the run says so and removes the table again.")
	}
	if err := client.Validate(ctx, t.Spec.Schema(), table.Config); err != nil {
		return f, err
	}
	if t.Spec.Stream.IsHybrid() {
		if err := cmp.Or(client.Validate(ctx, t.Spec.Schema(), t.Spec.TableConfig()), t.checkMinion(ctx)); err != nil {
			return f, err
		}
	}
	if t.Spec.Stream.Mode.IsKeyed() && !t.isManaged() {
		return f, t.checkKeys(ctx, &f)
	}
	return f, nil
}

// CheckName fails with a Conflict if the cluster has either half of a table of that name.
func CheckName(ctx context.Context, client *pinot.Client, name string) error {
	if err := dataset.CheckTableName(name); err != nil {
		return err
	}
	for _, read := range []tableReader{client.Table, client.RealtimeTable} {
		if _, err := read(ctx, name); err == nil {
			return nameTaken(name)
		} else if problem.CodeOf(err) != problem.NotFound {
			return err
		}
	}
	return nil
}

func (t Table) addWarnings(f *Findings) {
	warn := func(format string, args ...any) { f.Warnings = append(f.Warnings, fmt.Sprintf(format, args...)) }
	settings := t.Spec.Stream
	if f.SecretsInClear {
		warn("Pinot keeps the stream's password or key in the table config, where anyone who can open Pinot's console or API can read it. " +
			"On Pinot 1.3 or later, have it read them from environment variables instead.")
	}
	if len(f.Variables) > 0 {
		warn("Set the environment variables for every Pinot controller and server, and restart those, before you create the table.")
	}
	if kafka := t.Source.Access(t.Spec.Source.Path).Kafka; kafka != nil && kafka.Uncommitted {
		warn("Pinot will read uncommitted messages, so those of aborted transactions become rows too.")
	}
	if settings.Start == dataset.Latest {
		warn("The table starts at the end of the stream, so it will not hold the messages in the preview.")
	}
	if days := t.Spec.RealtimeDays(); settings.IsHybrid() {
		warn("Days move to the offline half one at a time, once they are %s old. The real-time half deletes rows after %d days, moved or not, "+
			"so load older history into the offline half with a backfill.", wording.Count(settings.OfflineAfterDays, "day", "days"), days)
	} else if settings.Mode.IsKeyed() && days > 0 {
		warn("A key that gets no message for %d days is deleted with its segment.", days)
	} else if settings.Mode.IsKeyed() {
		warn("Pinot's servers keep every key in memory, about 100 bytes each, for as long as the table has it.")
	}
}

func (t Table) checkMinion(ctx context.Context) error {
	found, err := t.Pinot.HasMinion(ctx)
	if err == nil && !found {
		return problem.New(problem.Invalid, "A minion moves old days to the offline half, and this cluster has none. Start one, or make the table real-time only.").
			At("stream.offline_after_days")
	}
	return err
}

// checkKeys looks for a key in two partitions. Pinot compares keys within a partition only, and warns of nothing.
func (t Table) checkKeys(ctx context.Context, f *Findings) error {
	messages, err := t.Source.Latest(ctx, t.Spec.Source.Path, connectors.MaxMessages)
	if err != nil {
		return err
	}
	mapper, err := mapping.New(t.Spec, time.Now())
	if err != nil {
		return err
	}
	var (
		homes   = map[string]int{}
		split   = map[string]bool{}
		example string
	)
	for rest := messages; len(rest) > 0; {
		partition := rest[0].Partition
		end := slices.IndexFunc(rest, func(m connectors.Message) bool { return m.Partition != partition })
		if end < 0 {
			end = len(rest)
		}
		keys, err := t.keysOf(ctx, mapper, rest[:end])
		if err != nil {
			return err
		}
		for _, key := range keys {
			if home, seen := homes[key]; !seen {
				homes[key] = partition
			} else if home != partition {
				split[key], example = true, cmp.Or(example, fmt.Sprintf("The key %s is in partitions %d and %d", key, home, partition))
			}
		}
		rest = rest[end:]
	}
	if len(split) > 0 {
		return problem.New(problem.Invalid, "%s; the last %s split %s. Pinot would keep one row for each partition that a key is in. "+
			"Have the producer use %s as the message key, or choose the columns that it does use.",
			example, wording.Count(len(messages), "message", "messages"), wording.Count(len(split), "key", "keys"), wording.List(t.Spec.Table.PrimaryKey)).At("table.primary_key")
	}
	f.Warnings = append(f.Warnings, fmt.Sprintf("No key is in two partitions among the last %s. Keep it so: adding partitions later moves keys, which doubles their rows.",
		wording.Count(len(messages), "message", "messages")))
	return nil
}

// keysOf returns the primary key of each row that the messages give, fit to show.
func (t Table) keysOf(ctx context.Context, mapper *mapping.Mapper, messages []connectors.Message) ([]string, error) {
	records, err := t.Source.Decode(ctx, messages, t.Spec.Stream.Format)
	if err != nil {
		return nil, err
	}
	if _, err := mapping.NewReshaper(&t.Spec.Mapping).Apply(records); err != nil {
		return nil, err
	}
	output := mapper.Apply("", records)
	parts := make([][]string, output.Rows())
	for i, column := range t.Spec.Mapping.Stored() {
		if !slices.Contains(t.Spec.Table.PrimaryKey, column.Name) {
			continue
		}
		for row, isNull := range output.Vectors[i].Nulls {
			value := "null"
			if !isNull {
				value = fmt.Sprintf("%q", output.Vectors[i].Format(row))
			}
			parts[row] = append(parts[row], column.Name+" = "+value)
		}
	}
	keys := make([]string, len(parts))
	for row := range parts {
		keys[row] = strings.Join(parts[row], ", ")
	}
	return keys, nil
}
