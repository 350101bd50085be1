package ui

import (
	"encoding/json"
	"strconv"
	"strings"

	"github.com/drover-sched/drover/internal/apijob"
	"github.com/drover-sched/drover/structs"
)

// maxShownDefinition bounds the text of a job on its page.
const maxShownDefinition = 512 << 10

type versionsView struct {
	Head     jobHead
	Versions []versionRow // the newest first
	From, To uint64
	Diff     *diff // nil if there is only one version
}

type versionRow struct {
	structs.JobVersion
	Rollout structs.DeploymentStatus // of its last deployment, if that is still known
	Changes string                   // a link to its diff from the version before, if that is kept
}

func showVersions(v *visit) error {
	head, err := v.jobHead("Versions")
	if err != nil {
		return err
	}
	key := head.Job.Key()
	view, history, rollouts := versionsView{Head: head}, v.st.JobHistory(key), map[uint64]structs.DeploymentStatus{}
	for _, d := range v.st.JobDeployments(key) {
		rollouts[d.JobIndex] = d.Status
	}
	for i, version := range history {
		row := versionRow{JobVersion: version, Rollout: rollouts[version.Job.ModifyIndex]}
		if i+1 < len(history) {
			row.Changes = v.with("from", versionText(history[i+1].Job), "to", versionText(version.Job)) + "#changes"
		}
		view.Versions = append(view.Versions, row)
	}
	if len(history) > 1 {
		from, err := v.version(v.number("from", int(history[1].Job.Version)))
		if err != nil {
			return err
		}
		to, err := v.version(v.number("to", int(head.Job.Version)))
		if err != nil {
			return err
		}
		view.From, view.To, view.Diff = from.Version, to.Version, diffOf(apijob.Diff(from, to))
	}
	return v.show("job_versions", "Versions of "+head.Job.ID, view)
}

func versionText(job *structs.Job) string { return strconv.FormatUint(job.Version, 10) }

// version returns a version of the job that the path names.
func (v *visit) version(number int) (*structs.Job, error) {
	for _, kept := range v.st.JobHistory(v.jobKey()) {
		if kept.Job.Version == uint64(number) {
			return kept.Job, nil
		}
	}
	return nil, structs.ErrNotFound.Withf("the job has no version %d; only its latest few are kept", number)
}

type definitionView struct {
	Head      jobHead
	Text      string
	Submitted bool // it is the file as it was submitted
}

func showDefinition(v *visit) error {
	head, err := v.jobHead("Definition")
	if err != nil {
		return err
	}
	view := definitionView{Head: head}
	if source := v.st.JobSource(head.Job.Key(), head.Job.Version); source != nil {
		view.Text, view.Submitted = source.Text, true
	} else if view.Text, err = jsonOf(head.Job); err != nil {
		return err
	}
	view.Text = clip(maxShownDefinition, view.Text)
	return v.show("job_definition", "Definition of "+head.Job.ID, view)
}

// jsonOf writes a job as a file that can be run.
func jsonOf(job *structs.Job) (string, error) {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false) // The template escapes it.
	err := encoder.Encode(struct{ Job any }{apijob.FromJob(job).ForJSON()})
	return text.String(), err
}
