package indexes

import (
	"context"
	"crypto/rand"
	"embed"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"

	"golang.org/x/sync/errgroup"

	"decant/batch"
	"decant/dataset"
	"decant/inference/advice"
	"decant/inference/workload"
	"decant/ingest"
	"decant/ingest/trial"
	"decant/pinot"
)

//go:embed queries/*.sql
var queryFiles embed.FS

// The contenders, as places in a contest's arrays.
const (
	plain = iota
	recommended
	advised
	contenders
)

// contest is one data set in three tables.
type contest struct {
	name, path string
	draft      dataset.Spec

	rows   int64
	bytes  [contenders]int64
	advice *advice.Report
	// byRecommender and byAdvice compare each query with the plain table.
	byRecommender, byAdvice []trial.Comparison
}

// contests generates the benchmark data into dir, and finds Pinot's examples in the shared folder.
func contests(ctx context.Context, shared, dir string, rows int) ([]*contest, error) {
	generator := exec.CommandContext(ctx, "go", "run", filepath.Join(shared, "bench", "gen.go"), "-rows", strconv.Itoa(rows), "-out", dir)
	if output, err := generator.CombinedOutput(); err != nil {
		return nil, fmt.Errorf("generate the data: %w: %s", err, output)
	}
	examples := filepath.Join(shared, "corpus", "pinot-examples")
	lineorder := &contest{name: "lineorder", path: filepath.Join(examples, "ssb-lineorder", "*.avro")}
	// The benchmark's queries write dates as numbers, which is how Pinot's own schema has them.
	lineorder.draft.Mapping.Set(dataset.Column{Source: "LO_ORDERDATE", Type: batch.Int})
	return []*contest{
		{name: "events", path: filepath.Join(dir, "*.csv")},
		lineorder,
		{name: "baseball", path: filepath.Join(examples, "baseballStats", "*.parquet")},
		{name: "airline", path: filepath.Join(examples, "airlineStats", "*.avro")},
	}, nil
}

func (c *contest) run(ctx context.Context, cluster pinot.Config) (err error) {
	client, err := pinot.New(cluster)
	if err != nil {
		return err
	}
	defer client.Close()
	script, err := queryFiles.ReadFile("queries/" + c.name + ".sql")
	if err != nil {
		return err
	}
	inputs, err := ingest.FindFiles([]string{c.path})
	if err != nil {
		return err
	}
	statements := workload.Split(string(script))
	var specs [contenders]dataset.Spec
	if specs, err = c.specs(ctx, cluster.Controller, inputs, statements); err != nil {
		return err
	}
	var group errgroup.Group
	for i := range specs {
		specs[i].Name = "decant_bench_" + c.name + "_" + strings.ToLower(rand.Text()[:8])
		defer func() { err = errors.Join(err, client.DeleteTable(context.WithoutCancel(ctx), specs[i].Name, nil)) }()
		group.Go(func() error { return c.load(ctx, client, inputs, specs[i], i) })
	}
	if err := group.Wait(); err != nil {
		return err
	}
	queries, err := workload.ParseAll(statements)
	if err != nil {
		return err
	}
	for _, query := range queries {
		for contender, comparisons := range map[int]*[]trial.Comparison{recommended: &c.byRecommender, advised: &c.byAdvice} {
			comparison, err := trial.Compare(ctx, client, query, c.name, [2]string{specs[plain].Name, specs[contender].Name})
			if err != nil {
				return err
			}
			*comparisons = append(*comparisons, comparison)
		}
	}
	return nil
}

// specs leaves the advised one a draft, so that the load does what it does for `decant load --queries`.
func (c *contest) specs(ctx context.Context, controller string, inputs []ingest.Input, statements []string) (specs [contenders]dataset.Spec, err error) {
	c.draft.Name = c.name
	specs[plain], specs[advised] = c.draft.WithoutIndexes(), c.draft.Clone()
	specs[advised].Table.Advice.Queries = statements
	report, err := ingest.Inspect(ctx, inputs, specs[plain], ingest.InspectOptions{Rows: 1000})
	if err == nil {
		specs[recommended], err = recommend(ctx, controller, report, statements)
	}
	return specs, err
}

func (c *contest) load(ctx context.Context, client *pinot.Client, inputs []ingest.Input, spec dataset.Spec, contender int) error {
	result, err := ingest.Load(ctx, client, inputs, spec, ingest.Options{})
	if err != nil {
		return fmt.Errorf("load %s: %w", spec.Name, err)
	}
	if contender == advised {
		c.rows, c.advice = result.Receipt.Loaded, result.Advice
	}
	c.bytes[contender], err = client.TableBytes(ctx, spec.Name)
	return err
}
