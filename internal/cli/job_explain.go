package cli

import (
	"net/url"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/drover-sched/drover/internal/apijob"
	"github.com/drover-sched/drover/structs"
)

func (a *app) jobExplain() *cobra.Command {
	cmd := &cobra.Command{
		Use: "explain [flags] JOB|FILE", Short: "Say why a job is not running, and what would help",
		Long: `Say what a job lacks and why: every rule that nodes fail, the nodes that miss by least, and the
smallest changes that would let it be placed. Each change has been tried on the scheduler. Nothing is changed.

A FILE, or - for standard input, is explained as if it were submitted.`,
		Example: "  drover job explain web\n  drover job explain -node n7 web\n  drover job explain -json web.nomad.hcl",
		Args:    takes(1, 1),
	}
	asJSON, inputs := jsonFlag(cmd), addVariableFlags(cmd)
	node := cmd.Flags().String("node", "", "also say all that keeps it off this `NODE`, by name or ID")
	return a.remote(cmd, func(s *session, args []string) error {
		explanation, err := s.explainJobOrFile(args[0], inputs, *node)
		if err != nil {
			return err
		}
		if *asJSON {
			return s.out.JSON(explanation)
		}
		s.printExplanation(explanation)
		return nil
	})
}

func (s *session) explainJobOrFile(arg string, inputs *jobInputs, node string) (*structs.Explanation, error) {
	if !namesFile(arg) {
		s, id, err := s.findJob(arg)
		if err != nil {
			return nil, err
		}
		return s.explainJob(id, nil, node)
	}
	file, err := s.loadJob(arg, inputs)
	if err != nil {
		return nil, err
	}
	return s.scopeTo(file).explainJob(*file.job.ID, file.job, node)
}

// namesFile goes by the name alone, so that a program called "web" in the folder does not hide the job.
func namesFile(arg string) bool {
	for _, suffix := range []string{".hcl", ".nomad", ".json"} {
		if strings.HasSuffix(arg, suffix) {
			return true
		}
	}
	return arg == "-" || strings.ContainsRune(arg, os.PathSeparator) && isFile(arg)
}

func isFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && !info.IsDir()
}

// explainJob asks about the stored job, unless one is given.
func (s *session) explainJob(id string, job *apijob.Job, node string) (explanation *structs.Explanation, err error) {
	path := "/v1/job/" + url.PathEscape(id) + "/explain?" + url.Values{"node": {node}}.Encode()
	if job == nil {
		_, err = s.client.Raw().Query(path, &explanation, s.query())
	} else {
		_, err = s.client.Raw().Write(path, struct{ Job *apijob.Job }{job}, &explanation, s.write())
	}
	return explanation, err
}

func (s *session) printExplanation(e *structs.Explanation) {
	s.out.Linef("%s", e.Summary)
	for _, lack := range e.Shortfalls {
		s.printShortfall(lack)
	}
	if len(e.Node) > 0 {
		s.out.Heading("On %s", e.Node[0].NodeName)
	}
	for _, verdict := range e.Node {
		s.out.Linef("  * %s", verdict.Text)
	}
	if len(e.Suggestions) > 0 {
		s.out.Heading("What would help, tried on the scheduler")
	}
	for i, suggestion := range e.Suggestions {
		s.out.Linef("  %d. %s", i+1, suggestion.Text)
	}
}

func (s *session) printShortfall(lack structs.Shortfall) {
	indent := strings.Repeat("  ", lack.Depth)
	if lack.Depth == 0 {
		s.out.Linef("")
		s.out.Linef("%s", lack.Text)
	} else {
		s.out.Linef("%sJob %q: %s", indent, lack.Job.ID, lack.Text)
	}
	if lack.Nodes > 1 { // One node's own line says it all.
		for _, rule := range lack.Rules {
			s.out.Linef("%s  * %s", indent, rule.Text)
		}
		s.out.Linef("%s  Nearest misses:", indent)
	}
	for _, miss := range lack.Nearest {
		s.out.Linef("%s  * %s", indent, miss.Text)
	}
}

// printAdvice follows a failure to place with the short form of its explanation. The
// failure has been told already, so nothing is said if there is no explanation to be had.
func (s *session) printAdvice(id string, job *apijob.Job) {
	e, err := s.explainJob(id, job, "")
	if err != nil || len(e.Shortfalls) == 0 {
		return
	}
	for _, lack := range e.Shortfalls {
		if len(lack.Nearest) > 0 && lack.Depth == 0 {
			s.out.Linef("Nearest miss for group %q: %s", lack.Group, lack.Nearest[0].Text)
		}
	}
	// To wait for a dependency is what the job asked for.
	if len(e.Suggestions) > 0 && e.Shortfalls[0].Cause != structs.CauseDependency {
		s.out.Linef("What would help: %s", e.Suggestions[0].Text)
	}
	if job != nil {
		id = "FILE"
	}
	s.out.Linef("`%s` says more.", s.command("job explain "+id))
}
