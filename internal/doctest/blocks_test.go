package doctest

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/shoenig/test"
	"github.com/shoenig/test/must"

	"github.com/drover-sched/drover/internal/acl"
	"github.com/drover-sched/drover/internal/agentconfig"
)

// The smallest jobs that have a place for an excerpt.
const (
	anyTask = "driver = \"raw_exec\"\nconfig { command = \"true\" }\n"
	inJob   = "job \"j\" {\n%s}\n"
	inGroup = "job \"j\" {\ngroup \"g\" {\ntask \"t\" {\n" + anyTask + "}\n%s}\n}\n"
	inTask  = "job \"j\" {\ngroup \"g\" {\ntask \"t\" {\n" + anyTask + "%s}\n}\n}\n"
)

var savedAs = regexp.MustCompile(`\A# ([\w.-]+\.hcl)\n`)

// fileName returns the name that the block is saved under, if any.
func (b block) fileName() string {
	if m := savedAs.FindStringSubmatch(b.code); m != nil && strings.HasPrefix(b.language, "hcl") {
		return m[1]
	}
	return ""
}

func (b block) isRun() bool {
	_, notRun := b.noted("not run")
	return b.language == "sh" && !notRun
}

func checkBlock(t *testing.T, p page, b block) error {
	switch b.language {
	case "sh":
		return checkScript(b.code)
	case "hcl":
		return checkJob(b.code)
	case "hcl in-job":
		return checkJob(fmt.Sprintf(inJob, b.code))
	case "hcl in-group":
		return checkJob(fmt.Sprintf(inGroup, b.code))
	case "hcl in-task":
		return checkJob(fmt.Sprintf(inTask, b.code))
	case "hcl agent":
		return checkAgentConfig(t, b.code)
	case "hcl policy":
		_, err := acl.Parse(b.code)
		return err
	case "hcl file":
		name := b.fileName()
		if name == "" || !slices.ContainsFunc(p.blocks, func(b block) bool { return b.isRun() && strings.Contains(b.code, name) }) {
			return errors.New("no command reads this file")
		}
		return nil
	case "go":
		return checkExcerpt(t, b)
	case "json":
		return json.Unmarshal([]byte(b.code), new(any))
	case "text", "yaml":
		if regexp.MustCompile(`(?m)^(\$ |drover [a-z])`).MatchString(b.code) {
			return errors.New("commands belong in an sh block")
		}
		return nil
	}
	return fmt.Errorf("the language is %q; fence the block with one of those in internal/doctest/doc.go", b.language)
}

func checkJob(source string) error {
	_, err := drover(source, "job", "validate", "-")
	return err
}

func checkAgentConfig(t *testing.T, source string) error {
	path := filepath.Join(t.TempDir(), "agent.hcl")
	must.NoError(t, os.WriteFile(path, []byte(source), 0o600))
	_, warnings, err := agentconfig.Load(agentconfig.Sources{Dev: true, Paths: []string{path}})
	if err == nil && len(warnings) > 0 {
		return fmt.Errorf("warnings: %q", warnings)
	}
	return err
}

// checkExcerpt demands that each paragraph of a Go block is in the file that it names, white space aside.
func checkExcerpt(t *testing.T, b block) error {
	path, ok := b.noted("from")
	if !ok {
		return errors.New("a go block needs the comment <!-- from: PATH -->")
	}
	squeeze := func(code string) string { return strings.Join(strings.Fields(code), " ") }
	source := squeeze(read(t, path))
	for paragraph := range strings.SplitSeq(b.code, "\n\n") {
		if !strings.Contains(source, squeeze(paragraph)) {
			return fmt.Errorf("%s does not have:\n%s", path, paragraph)
		}
	}
	return nil
}

func TestCodeBlocksAreRight(t *testing.T) {
	t.Parallel()
	for _, p := range manual(t) {
		for _, b := range p.blocks {
			if err := checkBlock(t, p, b); err != nil {
				t.Errorf("%s: %v", b.where, err)
			}
		}
	}
}

func TestWrongBlocksAreCaught(t *testing.T) {
	t.Parallel()
	for _, wrong := range []block{
		{code: "drover version\n"},
		{language: "text", code: "$ drover version\n"},
		{language: "sh", note: "not run: why", code: "drover nothing\n"},
		{language: "hcl", code: "job \"j\" {}\n"},
		{language: "hcl in-group", code: "count = -1\n"},
		{language: "hcl in-task", code: "consul {}\n"}, // a warning
		{language: "hcl agent", code: "datadir = \"x\"\n"},
		{language: "hcl policy", code: "node { policy = \"all\" }\n"},
		{language: "hcl file", code: "# unread.hcl\n"},
		{language: "go", code: "func main()\n"},
		{language: "go", note: "from: cmd/drover/main.go", code: "func other()\n"},
		{language: "json", code: "{"},
	} {
		test.Error(t, checkBlock(t, page{}, wrong), test.Sprint(wrong))
	}
}

// A file in examples/ starts with a comment that shows how to use it.
var usage = regexp.MustCompile(`(?m)^#   (.*)$`)

func TestExamplesAreRight(t *testing.T) {
	t.Parallel()
	must.NoError(t, fs.WalkDir(os.DirFS(root), "examples", func(path string, _ fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(path, ".hcl") {
			return err
		}
		source := read(t, path)
		for _, m := range usage.FindAllStringSubmatch(source, -1) {
			test.NoError(t, checkScript(m[1]), test.Sprint(path))
		}
		if strings.HasSuffix(path, ".nomad.hcl") {
			test.NoError(t, checkJob(source), test.Sprint(path))
		}
		return nil
	}))
}
