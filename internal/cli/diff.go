package cli

import (
	"fmt"
	"strings"

	"github.com/hashicorp/nomad/api"

	"github.com/drover-sched/drover/internal/cli/output"
	"github.com/drover-sched/drover/internal/words"
)

// The types of difference.
const (
	diffAdded   = "Added"
	diffDeleted = "Deleted"
	diffEdited  = "Edited"
)

// diffPrinter prints one level of the difference between two versions of a job.
type diffPrinter struct {
	out     *output.Printer
	verbose bool
	depth   int
}

func (p diffPrinter) job(diff *api.JobDiff) {
	inner := p.open(diff.Type, fmt.Sprintf("Job %q", diff.ID), nil)
	inner.contents(diff.Type, diff.Fields, diff.Objects)
	for _, group := range diff.TaskGroups {
		inner.group(group)
	}
}

func (p diffPrinter) group(diff *api.TaskGroupDiff) {
	var updates []string
	for _, kind := range sortedKeys(diff.Updates) {
		updates = append(updates, fmt.Sprintf("%d %s", diff.Updates[kind], kind))
	}
	inner := p.open(diff.Type, fmt.Sprintf("Group %q", diff.Name), updates)
	inner.contents(diff.Type, diff.Fields, diff.Objects)
	for _, task := range diff.Tasks {
		inner.open(task.Type, fmt.Sprintf("Task %q", task.Name), task.Annotations).contents(task.Type, task.Fields, task.Objects)
	}
}

// contents leaves out what a whole new or deleted job, group or task holds, unless verbose.
func (p diffPrinter) contents(kind string, fields []*api.FieldDiff, objects []*api.ObjectDiff) {
	if kind == diffEdited || p.verbose {
		p.members(fields, objects)
	}
}

func (p diffPrinter) members(fields []*api.FieldDiff, objects []*api.ObjectDiff) {
	for _, field := range fields {
		value := fmt.Sprintf("%q", field.New)
		switch field.Type {
		case diffDeleted:
			value = fmt.Sprintf("%q", field.Old)
		case diffEdited:
			value = fmt.Sprintf("%q => %q", field.Old, field.New)
		}
		p.open(field.Type, field.Name+": "+value, field.Annotations)
	}
	for _, object := range objects {
		p.open(object.Type, object.Name, nil).members(object.Fields, object.Objects)
	}
}

// open prints a line, and returns the printer for what belongs under it.
func (p diffPrinter) open(kind, text string, notes []string) diffPrinter {
	mark := map[string]string{diffAdded: "+", diffDeleted: "-", diffEdited: "~"}[kind]
	style := map[string]output.Style{diffAdded: output.Good, diffDeleted: output.Bad, diffEdited: output.Unclear}[kind]
	p.out.Styledf(style, "%1s %s%s", mark, strings.Repeat("  ", p.depth), words.Aside(text, strings.Join(notes, ", ")))
	p.depth++
	return p
}
