package ui

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/hashicorp/nomad/api"

	"github.com/drover-sched/drover/agent"
	"github.com/drover-sched/drover/internal/acl"
	"github.com/drover-sched/drover/internal/apijob"
	"github.com/drover-sched/drover/jobspec"
	"github.com/drover-sched/drover/structs"
)

const exampleJob = `job "hello" {
  group "app" {
    count = 1

    task "clock" {
      driver = "raw_exec"

      config {
        command = "/bin/sh"
        args    = ["-c", "while true; do date; sleep 1; done"]
      }
    }
  }
}
`

// draft is what has been typed into the editor.
type draft struct {
	Text      string
	Vars      string // a "name=value" on each line
	VarFile   string
	Namespace string // replaces the file's, unless empty
}

// Sum tells whether a draft is still the one that was planned.
func (d draft) Sum() string { return fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "%q", d))) }

type editorView struct {
	Draft   draft
	AsJSON  string // a link, if the draft is the file that a job was submitted as
	Refusal string
	Plan    *planView
}

type planView struct {
	*structs.DryRun
	Edited      bool   // it is shown in place of a run, as the draft had changed since its last plan
	Index       uint64 // of the version that it was compared with, or 0
	Groups      page[plannedGroup]
	Diff        *diff
	Explanation *structs.Explanation // if some allocations would find no node
}

type plannedGroup struct {
	structs.GroupChanges
	Name     string
	Unplaced int
}

func showEditor(v *visit) error {
	var view editorView
	switch id := v.query.Get("job"); {
	case v.query.Has("example"):
		view.Draft.Text = exampleJob
	case id != "":
		var err error
		if view, err = v.editorOf(structs.JobKey{Namespace: v.query.Get("namespace"), ID: id}.OrDefault()); err != nil {
			return err
		}
	}
	return v.show("editor", "Run a job", view)
}

// editorOf starts from a job's file. The JSON is for one that has been scaled since, or that reads other files.
func (v *visit) editorOf(key structs.JobKey) (editorView, error) {
	if err := v.require(acl.In(key.Namespace, acl.ReadJob)); err != nil {
		return editorView{}, err
	}
	job := v.st.Job(key)
	if job == nil {
		return editorView{}, key.NotFound()
	}
	if d, ok := draftOf(key.Namespace, v.st.JobSource(key, job.Version)); ok && !v.query.Has("json") {
		return editorView{Draft: d, AsJSON: v.with("json", "true")}, nil
	}
	started := *job
	started.Stop = false
	text, err := jsonOf(&started)
	return editorView{Draft: draft{Text: text, Namespace: key.Namespace}}, err
}

// draftOf fails if no file was kept, or if a variable's value does not fit on the one line that the form has for it.
func draftOf(namespace string, source *structs.JobSource) (d draft, ok bool) {
	if source == nil {
		return draft{}, false
	}
	d = draft{Text: source.Text, VarFile: source.VariableFiles, Namespace: namespace}
	for flag := range pairsOf(source.VariableFlags) {
		if strings.ContainsAny(flag.Value, "\r\n") {
			return draft{}, false
		}
		d.Vars += flag.Name + "=" + flag.Value + "\n"
	}
	return d, true
}

// planOrRun runs only what has been planned: the same draft, over the same version of the job.
// A fault is shown beside the draft, so that nothing typed is lost.
func planOrRun(v *visit) error {
	field := func(name string) string { return strings.ReplaceAll(v.form.Get(name), "\r\n", "\n") } // as browsers send lines
	view := editorView{Draft: draft{field("text"), field("vars"), field("var_file"), strings.TrimSpace(field("namespace"))}}
	wantsRun := v.form.Get("step") == "run"
	s, err := v.submissionOf(view.Draft)
	switch {
	case err != nil:
	case wantsRun && v.form.Get("planned") == view.Draft.Sum():
		err = v.run(s)
	default:
		if view.Plan, err = v.plan(s); err == nil {
			view.Plan.Edited = wantsRun
			return v.show("editor", "Plan for "+s.job.ID, view)
		}
	}
	if err == nil {
		return nil
	}
	view.Refusal = err.Error()
	return v.render(v.Front.Status(err), "editor", "Run a job", view)
}

// submission is a job that the caller may submit.
type submission struct {
	job      *structs.Job
	source   *structs.JobSource
	warnings []structs.Problem
}

// submissionOf gives the file no folder and no environment, so it can read neither.
func (v *visit) submissionOf(d draft) (submission, error) {
	if strings.TrimSpace(d.Text) == "" {
		return submission{}, structs.ErrInvalid.Withf("paste a job file first, as HCL or JSON")
	}
	options := jobspec.Options{Vars: strings.FieldsFunc(d.Vars, func(r rune) bool { return r == '\n' })}
	if strings.TrimSpace(d.VarFile) != "" {
		options.VarFiles = []jobspec.VarFile{{Name: "variable file", Text: []byte(d.VarFile)}}
	}
	file, err := jobspec.Parse("job file", []byte(d.Text), options)
	if err != nil {
		return submission{}, err
	}
	job, warnings, err := file.Job()
	if err != nil {
		return submission{}, err
	}
	job.Namespace = cmp.Or(d.Namespace, job.Namespace)
	return submission{job, file.Source(), append(warnings, agent.CheckTasks(job)...)}, v.require(acl.Submit(job))
}

// warningsWith adds the server's warnings, many of which the file has given already.
func (s submission) warningsWith(ofServer []structs.Problem) []structs.Problem {
	seen := map[string]bool{}
	return slices.DeleteFunc(slices.Concat(s.warnings, ofServer), func(p structs.Problem) bool {
		repeated := seen[p.String()]
		seen[p.String()] = true
		return repeated
	})
}

func (v *visit) plan(s submission) (*planView, error) {
	run, err := v.Server.PlanJob(v.ctx, s.job, structs.SubmitOptions{})
	if err != nil {
		return nil, err
	}
	run.Warnings = s.warningsWith(run.Warnings)
	changes := apijob.Diff(run.Current, run.Job)
	apijob.Annotate(changes, run.Changes)
	plan := &planView{DryRun: run, Diff: diffOf(changes)}
	if run.Current != nil {
		plan.Index = run.Current.ModifyIndex
	}
	plan.Groups = mapRows(paginate(v, "groups", slices.Values(changes.TaskGroups)), func(g *api.TaskGroupDiff) plannedGroup {
		planned := plannedGroup{GroupChanges: run.Changes[g.Name], Name: g.Name}
		if failure := run.Failures[g.Name]; failure != nil {
			planned.Unplaced = failure.Unplaced
		}
		return planned
	})
	if request := (structs.ExplainRequest{Job: s.job}); len(run.Failures) > 0 && v.may(acl.Explain(request)) {
		plan.Explanation, err = v.Server.ExplainJob(v.ctx, request)
	}
	return plan, err
}

func (v *visit) run(s submission) error {
	index, err := numberIn(v.form, "index")
	if err != nil {
		return err
	}
	receipt, err := v.Server.SubmitJob(v.ctx, s.job, structs.SubmitOptions{IfModifyIndex: new(uint64(index)), Source: s.source})
	if errors.Is(err, structs.ErrConflict) {
		return fmt.Errorf("%w\nNothing was run. Plan again to see what would change now", err)
	}
	if err != nil {
		return err
	}
	return v.done(jobLink(s.job.Key()), "The job was submitted.", s.warningsWith(receipt.Warnings)...)
}
