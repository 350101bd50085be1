package ui

import (
	"slices"
	"strconv"
	"strings"

	"github.com/hashicorp/nomad/api"
)

const (
	maxDiffLines      = 1_000
	maxDiffValueBytes = 4 << 10
	maxDiffDepth      = 5 // that the style sheet indents
)

// zeroValues are not worth a line, unless they have changed.
var zeroValues = []string{"", "0", "false"}

// diff is the difference between two versions of a job, as lines to print.
type diff struct {
	Lines   []diffLine
	Omitted int
}

type diffLine struct {
	Change   string // "added", "deleted", "edited" or "none"
	Depth    int
	Name     string
	Block    bool // it opens one, and has no value
	Old, New string
	Note     string // what the change would force
}

// Sign tells the change to those who cannot tell the colours.
func (l diffLine) Sign() string {
	return map[string]string{"added": "+", "deleted": "−", "edited": "~"}[l.Change]
}

func diffOf(job *api.JobDiff) *diff {
	d := &diff{}
	d.addContent(0, job.Fields, job.Objects)
	for _, group := range job.TaskGroups {
		if !d.open(0, group.Type, "group "+strconv.Quote(group.Name), nil) {
			continue
		}
		d.addContent(1, group.Fields, group.Objects)
		for _, task := range group.Tasks {
			if d.open(1, task.Type, "task "+strconv.Quote(task.Name), task.Annotations) {
				d.addContent(2, task.Fields, task.Objects)
			}
		}
	}
	return d
}

// open starts a block, unless nothing in it has changed.
func (d *diff) open(depth int, change, name string, notes []string) bool {
	changed := change != "None"
	if changed {
		d.add(diffLine{Change: change, Depth: depth, Name: name, Block: true}, notes)
	}
	return changed
}

func (d *diff) addContent(depth int, fields []*api.FieldDiff, objects []*api.ObjectDiff) {
	for _, field := range fields {
		if field.Type != "None" || !slices.Contains(zeroValues, field.New) {
			d.add(diffLine{Change: field.Type, Depth: depth, Name: field.Name, Old: field.Old, New: field.New}, field.Annotations)
		}
	}
	for _, object := range objects {
		if d.open(depth, object.Type, object.Name, nil) {
			d.addContent(depth+1, object.Fields, object.Objects)
		}
	}
}

func (d *diff) add(line diffLine, notes []string) {
	if len(d.Lines) == maxDiffLines {
		d.Omitted++
		return
	}
	line.Change, line.Depth, line.Note = strings.ToLower(line.Change), min(line.Depth, maxDiffDepth), strings.Join(notes, ", ")
	line.Old, line.New = clip(maxDiffValueBytes, line.Old), clip(maxDiffValueBytes, line.New)
	d.Lines = append(d.Lines, line)
}
