package state_test

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	"iter"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/shoenig/test/must"

	"github.com/drover-sched/drover/internal/backup/contents"
	"github.com/drover-sched/drover/internal/codec"
	"github.com/drover-sched/drover/state"
	"github.com/drover-sched/drover/structs"
)

var rewriteFixture = flag.Bool("write-fixture", false, "make the fixtures of the present format version; never do so for one that has been released")

const (
	fixtureFolder   = "folder.tar.gz"
	fixtureBackup   = "backup.snap"
	fixtureExpected = "expected.json"
	fixtureCommands = "commands.txt" // those in the folder's log, in the order of their numbers
)

func fixtureOf(version int) string { return filepath.Join("testdata", fmt.Sprint("format", version)) }

func TestEveryFormatStillOpens(t *testing.T) {
	if *rewriteFixture {
		writeFixture(t, fixtureOf(codec.FormatVersion))
	}
	for version := 1; version <= codec.FormatVersion; version++ {
		t.Run(fmt.Sprint("format ", version), func(t *testing.T) {
			read := func(name string) []byte {
				data, err := os.ReadFile(filepath.Join(fixtureOf(version), name))
				must.NoError(t, err, must.Sprint("each format version needs fixtures: run this test with -write-fixture"))
				return data
			}
			mustNumberAlike(t, version, strings.Fields(string(read(fixtureCommands))))
			var expected any
			must.NoError(t, json.Unmarshal(read(fixtureExpected), &expected))

			backup, meta, err := contents.Unpack(bytes.NewReader(read(fixtureBackup)))
			must.NoError(t, err)
			must.EqOp(t, version, meta.FormatVersion)
			mustHold(t, "backup", expected, holdings(t, backup))

			r, _, store := openFolder(t, unarchive(t, read(fixtureFolder)), 0)
			defer r.Close()
			mustHold(t, "folder", expected, holdings(t, store.Current()))
			variable := store.Current().Variable(variableKey("early"))
			secret, err := r.Keys().Unseal(variable.KeyID, variable.Sealed, "")
			must.NoError(t, err)
			must.EqOp(t, fixtureSecret, string(secret))
		})
	}
}

// mustNumberAlike also keeps a command from being added to a format, whose releases could not read it.
func mustNumberAlike(t *testing.T, version int, recorded []string) {
	present := commandNames()
	if version < codec.FormatVersion {
		present = present[:min(len(present), len(recorded))]
	}
	must.Eq(t, recorded, present, must.Sprint("a command keeps its number, and a new one needs a new format version with its own fixtures"))
}

func commandNames() (names []string) {
	for _, command := range state.CommandTypes {
		names = append(names, reflect.TypeOf(command).Name())
	}
	return names
}

func unarchive(t *testing.T, data []byte) (dir string) {
	zipped, err := gzip.NewReader(bytes.NewReader(data))
	must.NoError(t, err)
	dir, files := t.TempDir(), tar.NewReader(zipped)
	for {
		header, err := files.Next()
		if errors.Is(err, io.EOF) {
			return dir
		}
		must.NoError(t, err)
		content, err := io.ReadAll(files)
		path := filepath.Join(dir, header.Name)
		must.NoError(t, errors.Join(err, os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, content, 0o600)))
	}
}

// holdings returns, as decoded JSON, what a state answers when asked for everything.
func holdings(t *testing.T, s *state.Snapshot) (decoded any) {
	var jobs []any
	for job := range s.Jobs(structs.JobKey{}) {
		key := job.Key()
		jobs = append(jobs, map[string]any{"History": s.JobHistory(key), "Summary": s.JobSummary(key), "Launched": s.Launched(key), "Gate": s.Gate(key)})
	}
	var services []any
	for _, alloc := range s.Allocations("", 0) {
		services = append(services, s.AllocationInstances(alloc))
	}
	_, badSecret := s.Authenticate(structs.NodeAuth{ID: "early", Secret: "secret of early"})
	text, err := json.Marshal(map[string]any{
		"Index": s.Index(), "Floor": s.RestoreIndex(), "SchedulerConfig": s.SchedulerConfig(), "Jobs": jobs, "Services": services, "Lists": listIndexes(s),
		"Namespaces": slices.Collect(s.Namespaces("")), "NodePools": slices.Collect(s.NodePools("")), "Nodes": slices.Collect(s.Nodes("")),
		"Allocations": records(s.Allocations("", 0)), "Evaluations": records(s.Evaluations("", 0)), "Deployments": records(s.Deployments("", 0)),
		"Variables": slices.Collect(s.Variables(structs.VariableKey{Namespace: "*"})), "Answers": slices.Collect(s.Answers()),
		"Volumes": slices.Collect(s.Volumes("")), "VolumeSnapshots": slices.Collect(s.VolumeSnapshots("")), "Claims": slices.Collect(s.VolumeClaims()),
		"Policies": slices.Collect(s.Policies("")), "Roles": slices.Collect(s.Roles("")), "Tokens": slices.Collect(s.Tokens("")),
		"Windows": slices.Collect(s.Windows()), "Bootstrapped": s.BootstrapIndex(), "KnowsTheToken": s.TokenBySecret("early") != nil, "KnowsTheNode": badSecret == nil,
	})
	must.NoError(t, errors.Join(err, json.Unmarshal(text, &decoded)))
	return decoded
}

func listIndexes(s *state.Snapshot) (indexes []uint64) {
	for _, list := range []state.Topic{
		state.TopicJobs(), state.TopicNodes(), state.TopicAllocations(), state.TopicEvaluations(), state.TopicCluster(), state.TopicDeployments(),
		state.TopicAll(), state.TopicVariables("*"), state.TopicServices("*"), state.TopicVolumes(), state.TopicAccess(), state.TopicWindows(),
	} {
		indexes = append(indexes, s.IndexOf(list))
	}
	return indexes
}

func records[T any](positioned iter.Seq2[state.Position, T]) (all []T) {
	for _, record := range positioned {
		all = append(all, record)
	}
	return all
}

// mustHold allows fields that were not recorded, as later releases add them.
func mustHold(t *testing.T, path string, recorded, got any) {
	t.Helper()
	switch recorded := recorded.(type) {
	case nil:
	case map[string]any:
		fields, _ := got.(map[string]any)
		for name, field := range recorded {
			mustHold(t, path+"."+name, field, fields[name])
		}
	case []any:
		items, _ := got.([]any)
		must.SliceLen(t, len(recorded), items, must.Sprint(path))
		for i, item := range recorded {
			mustHold(t, fmt.Sprint(path, ".", i), item, items[i])
		}
	default:
		must.Eq(t, recorded, got, must.Sprint(path))
	}
}
