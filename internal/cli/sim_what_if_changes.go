package cli

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/drover-sched/drover/sim/whatif"
	"github.com/drover-sched/drover/structs"
)

// changeFlags are the flags of what-if that ask for changes, in the order given.
type changeFlags struct {
	given  []*changeFlag
	shared jobInputs  // given before any -submit, so for all
	inputs *jobInputs // that the next -var is for
}

type changeFlag struct {
	name, value string
	inputs      jobInputs
}

func addChangeFlags(cmd *cobra.Command) *changeFlags {
	f := &changeFlags{}
	f.inputs = &f.shared
	for name, usage := range map[string]string{
		"lose":      "lose `NODES`, all at once",
		"drain":     "drain `NODES`, with a deadline of an hour",
		"add":       "add N empty nodes like that one, given as `N:NODE`",
		"submit":    "run the job in `FILE`",
		"scale":     "set a count, given as `JOB[:GROUP]=N`",
		"stop":      "stop `JOB`",
		"rebalance": "rebalance for `GOAL`: rules or pack",
		"wait":      "let `DURATION` pass before the next change",
		"changes":   "make the changes in `FILE`",
	} {
		cmd.Flags().Func(name, usage, func(value string) error {
			flag := &changeFlag{name: name, value: value}
			if f.given = append(f.given, flag); name == "submit" {
				f.inputs = &flag.inputs
			}
			return nil
		})
	}
	cmd.Flags().Func("var", "`NAME=VALUE` for the -submit before it, or if there is none for all", func(pair string) error {
		f.inputs.vars = append(f.inputs.vars, pair)
		return nil
	})
	cmd.Flags().Func("var-file", "`FILE` of variables, likewise", func(path string) error {
		f.inputs.varFiles = append(f.inputs.varFiles, path)
		return nil
	})
	return f
}

// changes reads the flags and the files that they name. The namespace is for the jobs of flags.
func (f *changeFlags) changes(a *app, namespace string) (changes []whatif.Change, _ error) {
	if f.inputs == &f.shared && len(f.shared.vars)+len(f.shared.varFiles) > 0 {
		return nil, usagef("-var and -var-file are for -submit; in a file, a job's block takes vars and var_files")
	}
	if namespace == "*" {
		namespace = ""
	}
	for _, flag := range f.given {
		place := "-" + flag.name + " " + flag.value
		switch flag.name {
		case "changes":
			read, err := whatif.ReadChanges(flag.value)
			if err != nil {
				return nil, err
			}
			changes = append(changes, read...)
		case "submit":
			job, err := a.jobToSubmit(flag.value, namespace, &jobInputs{
				vars: slices.Concat(f.shared.vars, flag.inputs.vars), varFiles: slices.Concat(f.shared.varFiles, flag.inputs.varFiles), strict: true,
			})
			if err != nil {
				return nil, err
			}
			changes = append(changes, whatif.At(place, whatif.Submit{Job: job}))
		default:
			change, err := flag.parse(namespace)
			if err != nil {
				return nil, usageError{fmt.Errorf("%s: %w", place, err)}
			}
			changes = append(changes, whatif.At(place, change))
		}
	}
	return changes, nil
}

func (f *changeFlag) parse(namespace string) (whatif.Change, error) {
	switch f.name {
	case "lose":
		return whatif.Lose{Nodes: whatif.Selector(f.value)}, nil
	case "drain":
		return whatif.Drain{Nodes: whatif.Selector(f.value)}, nil
	case "add":
		number, like, found := strings.Cut(f.value, ":")
		if count, err := strconv.Atoi(number); err == nil && found {
			return whatif.Add{Count: count, Like: whatif.Selector(like)}, nil
		}
		return nil, errors.New("must be a count and a node to copy, such as 10:web-1")
	case "scale":
		at := strings.LastIndex(f.value, "=")
		if count, err := strconv.Atoi(f.value[at+1:]); err == nil && at > 0 {
			id, group, _ := strings.Cut(f.value[:at], ":")
			return whatif.Scale{Job: structs.JobKey{Namespace: namespace, ID: id}, Group: group, Count: count}, nil
		}
		return nil, errors.New("must be JOB=N or JOB:GROUP=N")
	case "stop":
		return whatif.Stop{Job: structs.JobKey{Namespace: namespace, ID: f.value}}, nil
	case "rebalance":
		return whatif.Rebalance{Goal: structs.RebalanceGoal(f.value)}, nil
	}
	span, err := time.ParseDuration(f.value)
	if err != nil {
		return nil, errors.New("must be a duration, such as 10m")
	}
	return whatif.Wait{For: span}, nil
}

// jobToSubmit reads a job file. As for `job run`, the namespace that it names wins.
func (a *app) jobToSubmit(path, namespace string, in *jobInputs) (*structs.Job, error) {
	file, err := a.parseJob(path, in)
	if err != nil {
		return nil, err
	}
	job, _, err := file.Job()
	if err != nil {
		return nil, err
	}
	var written struct{ Namespace string }
	encoded, err := file.MarshalJSON()
	err = cmp.Or(err, json.Unmarshal(encoded, &written))
	job.Namespace = cmp.Or(written.Namespace, namespace, job.Namespace)
	return job, err
}
