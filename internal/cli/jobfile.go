package cli

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/drover-sched/drover/agent"
	"github.com/drover-sched/drover/internal/apijob"
	"github.com/drover-sched/drover/jobspec"
	"github.com/drover-sched/drover/structs"
)

// jobInputs are the flags that give a job file its variables.
type jobInputs struct {
	vars, varFiles []string
	strict         bool
}

func addVariableFlags(cmd *cobra.Command) *jobInputs {
	in := &jobInputs{}
	cmd.Flags().StringArrayVar(&in.vars, "var", nil, "`NAME=VALUE` of a variable in the job file; may be repeated")
	cmd.Flags().StringArrayVar(&in.varFiles, "var-file", nil, "`FILE` of variables, in HCL or JSON; may be repeated")
	cmd.Flags().BoolVar(&in.strict, "hcl2-strict", true, "refuse variables that the job does not declare, unless =false")
	return in
}

// parseJob reads the job file at a path, or from standard input if that is "-".
func (a *app) parseJob(path string, in *jobInputs) (*jobspec.File, error) {
	options := jobspec.Options{Vars: in.vars, IgnoreUndeclaredVars: !in.strict, Env: a.jobEnv(), BaseDir: "."}
	for _, varFile := range in.varFiles {
		name, text, err := a.readInput(varFile)
		if err != nil {
			return nil, fmt.Errorf("cannot read the variables: %w", err)
		}
		options.VarFiles = append(options.VarFiles, jobspec.VarFile{Name: name, Text: text})
	}
	name, text, err := a.readInput(path)
	if err != nil {
		return nil, fmt.Errorf("cannot read the job file: %w", err)
	}
	return jobspec.Parse(name, text, options)
}

// jobEnv returns the environment, with each DROVER_VAR_* overriding its NOMAD_VAR_*.
func (a *app) jobEnv() []string {
	env := slices.Clone(a.process.Env)
	for _, variable := range a.process.Env {
		if rest, ok := strings.CutPrefix(variable, "DROVER_VAR_"); ok {
			env = append(env, "NOMAD_VAR_"+rest)
		}
	}
	return env
}

// jobFile is a valid job, as it was written.
type jobFile struct {
	job    *apijob.Job
	source *structs.JobSource
	warned []structs.Problem
}

// loadJob reads and validates a job file, and prints the warnings about it.
func (a *app) loadJob(path string, in *jobInputs) (*jobFile, error) {
	file, err := a.parseJob(path, in)
	if err != nil {
		return nil, err
	}
	job, warnings, err := file.Job()
	if err == nil {
		warnings = append(warnings, agent.CheckTasks(job)...)
	}
	for _, warning := range warnings {
		a.warn(file.Locate(warning) + ": " + warning.String())
	}
	if err != nil {
		return nil, err
	}
	written, err := file.MarshalJSON()
	if err != nil {
		return nil, err
	}
	loaded := &jobFile{source: file.Source(), warned: warnings}
	return loaded, json.Unmarshal(written, &loaded.job)
}

// scopeTo returns the session for a job. As in Nomad, what its file says wins.
func (s *session) scopeTo(file *jobFile) *session {
	choose := func(what, written, given string) string {
		if written != "" && given != "" && written != given {
			s.warn(fmt.Sprintf("using the job file's %s %q, not %q", what, written, given))
		}
		return cmp.Or(written, given)
	}
	scoped := s.in(choose("namespace", valueOf(file.job.Namespace), s.namespace))
	scoped.region = choose("region", valueOf(file.job.Region), s.region)
	return scoped
}

// relayWarnings prints those of a server's warnings that have not been given
// already, with their lines. They come as a heading and a list.
func (a *app) relayWarnings(list string, given []structs.Problem) {
	for line := range strings.Lines(list) {
		warning, isItem := strings.CutPrefix(strings.TrimSpace(line), "* ")
		if isItem && !slices.ContainsFunc(given, func(p structs.Problem) bool { return p.String() == warning }) {
			a.warn(warning)
		}
	}
}
