package ingest

import (
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"decant/batch"
	"decant/dataset"
	"decant/filestore"
	"decant/pinot/segment"
	"decant/problem"
)

// localCrew carries parts out one after another, through a file store as workers would, and counts how often.
func localCrew(files *filestore.Store, partBytes int64) (*Crew, map[string]int) {
	tries := map[string]int{}
	return &Crew{
		Files: files, Folder: "parts/run", PartBytes: partBytes, Began: time.Now(),
		Reopens: func(context.Context) bool { return false },
		Enlist:  func(context.Context) (bool, error) { return true, nil },
		Do: func(ctx context.Context, ids []string, _ func(PartsProgress)) (map[string]int, error) {
			for _, id := range ids {
				if tries[id] == 0 {
					tries[id] = 1
					if err := DoPart(ctx, PartTry{Files: files, Folder: "parts/run", ID: id, Try: 1}); err != nil {
						return nil, err
					}
				}
			}
			return tries, nil
		},
	}, tries
}

func storedInputs(t testing.TB, contents []string) (*filestore.Store, []Input) {
	files, err := filestore.Open(t.TempDir())
	require.NoError(t, err)
	var inputs []Input
	for i, content := range contents {
		key := filestore.UploadKey(fmt.Sprint(i))
		require.NoError(t, files.Put(key, strings.NewReader(content)))
		inputs = append(inputs, Input{
			Name: fmt.Sprintf("shop=%d/%d.csv", i%3, i), Size: int64(len(content)), Fingerprint: fmt.Sprint(i), Stored: key,
			Open: func(context.Context) (File, error) { return files.Open(key) },
		})
	}
	return files, inputs
}

// buildAll returns all that a run makes of its inputs: the result, every reject, and each row of its segments.
func buildAll(t *testing.T, inputs []Input, draft dataset.Spec, crew *Crew) (result *Result, rejects []Reject, rows map[string]int, verdict error) {
	r, err := newRun(draft, Options{Crew: crew, TempDir: t.TempDir(), Rejects: func(reject Reject) error {
		rejects = append(rejects, reject)
		return nil
	}})
	require.NoError(t, err)
	f, err := r.read(t.Context(), inputs, draft)
	require.NoError(t, err)
	defer f.release()
	result, verdict = r.judge(f)
	require.NoError(t, r.sendRejects(f))
	set := r.planSegments(f, f.outlets(), f.inputs)
	require.NoError(t, set.build(t.Context(), t.TempDir()))
	rows = map[string]int{}
	for _, built := range set.segments {
		if built.Fetch != nil {
			built.Path, _, err = built.Fetch(t.Context())
			require.NoError(t, err)
		}
		archive, err := os.Open(built.Path)
		require.NoError(t, err)
		reader, err := segment.Open(archive)
		require.NoError(t, err)
		require.NoError(t, archive.Close())
		spelled := make([]string, built.Rows)
		for _, column := range f.Spec.Mapping.Stored() {
			var vector batch.Vector
			_, err := reader.Column(column.Name, &vector)
			require.NoError(t, err)
			for row := range spelled {
				spelled[row] += spellRow(&vector, row)
			}
		}
		for _, row := range spelled {
			rows[row]++
		}
	}
	return result, rejects, rows, verdict
}

func randomFiles(random *rand.Rand) []string {
	contents := make([]string, 10+random.IntN(6))
	for i := range contents {
		contents[i] = "id,at,amount,tags,zip\n"
		for row := range 50 + random.IntN(200) {
			amount := []string{"1", "22", "", "NA"}[random.IntN(4)]
			if i == 2 && row == 40 { // the sample does not have this file
				amount = "2.50"
			}
			contents[i] += fmt.Sprintf("%d,2023-04-%02d 10:00:00.1234,%s,a|b%d,0%d\n", i*1000+row, 1+random.IntN(28), amount, row%3, row)
			if random.IntN(100) == 0 {
				contents[i] += "1,2,3,4,5,too many\n"
			}
		}
	}
	return contents
}

func TestASharedRunGivesWhatOneProcessDoes(t *testing.T) {
	t.Parallel()
	for seed := range uint64(4) {
		random := rand.New(rand.NewPCG(seed, 0))
		files, inputs := storedInputs(t, randomFiles(random))
		draft := dataset.Spec{Name: "t", Table: dataset.Table{SegmentRows: 60}}
		draft.Mapping = dataset.Mapping{AddFields: true, Filter: "id < 20", MaxRejected: []string{"50%", "3"}[seed%2], Columns: []dataset.Column{{Name: "tags", Split: "|"}}}
		switch seed {
		case 2:
			draft.Table.SortedColumn, draft.Table.Partition = "zip", dataset.Partition{Column: "id", Count: 3}
		case 3: // only the building can be shared
			inputs[0].Stored = ""
		}
		crew, tries := localCrew(files, 5000+random.Int64N(15_000))
		want, wantRejects, wantRows, wantVerdict := buildAll(t, inputs, draft, nil)
		got, gotRejects, gotRows, gotVerdict := buildAll(t, inputs, draft, crew)
		require.Greater(t, len(tries), 10, "seed %d", seed)
		assert.Equal(t, seed%2 == 1, problem.CodeOf(wantVerdict) == problem.OverBudget)
		assert.Equal(t, wantVerdict, gotVerdict)
		assert.Equal(t, want, got)
		assert.Equal(t, wantRejects, gotRejects)
		assert.Equal(t, wantRows, gotRows)
		assert.Len(t, gotRows, int(got.Receipt.Loaded))
	}
}

func TestALaterAttemptReadsNothingAgainAndASmallRunIsNotShared(t *testing.T) {
	t.Parallel()
	files, inputs := storedInputs(t, randomFiles(rand.New(rand.NewPCG(1, 0))))
	read := func(crew *Crew) {
		r, err := newRun(dataset.Spec{Name: "t"}, Options{Crew: crew, TempDir: t.TempDir()})
		require.NoError(t, err)
		f, err := r.read(t.Context(), inputs, dataset.Spec{Name: "t"})
		require.NoError(t, err)
		f.release()
	}
	crew, tries := localCrew(files, totalSize(inputs)/2+1)
	read(crew)
	require.Empty(t, tries)
	crew.PartBytes = 10_000
	read(crew)
	parts := len(tries)
	require.NotZero(t, parts)
	read(crew)
	assert.Len(t, tries, parts)
}

// BenchmarkSharing shows what sharing costs in CPU time: both sides read and build the same rows in this one process.
func BenchmarkSharing(b *testing.B) {
	random, contents := rand.New(rand.NewPCG(1, 0)), make([]string, 8)
	for i := range contents {
		text := []byte("id,at,amount,city,note\n")
		for row := range 250_000 {
			text = fmt.Appendf(text, "%d,2023-04-%02dT10:%02d:00Z,%.2f,city %d,%x\n", i*250_000+row, 1+random.IntN(28), row%60, 100*random.Float64(), random.IntN(500), random.Uint64())
		}
		contents[i] = string(text)
	}
	files, inputs := storedInputs(b, contents)
	cpu := func() float64 {
		var usage syscall.Rusage
		require.NoError(b, syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
		return time.Duration(usage.Utime.Nano() + usage.Stime.Nano()).Seconds()
	}
	for _, mode := range []string{"alone", "shared"} {
		b.Run(mode, func(b *testing.B) {
			before := cpu()
			for b.Loop() {
				options, draft := Options{TempDir: b.TempDir()}, dataset.Spec{Name: "t"}
				if mode == "shared" {
					options.Crew, _ = localCrew(files, 2*inputs[0].Size)
				}
				r, err := newRun(draft, options)
				require.NoError(b, err)
				f, err := r.read(b.Context(), inputs, draft)
				require.NoError(b, err)
				require.NoError(b, r.planSegments(f, f.outlets(), f.inputs).build(b.Context(), b.TempDir()))
				f.release()
			}
			b.ReportMetric((cpu()-before)/float64(b.N), "cpu-s/op")
		})
	}
}
