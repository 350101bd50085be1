package ui

import (
	"cmp"
	"fmt"
	"net/url"
	"strconv"

	"github.com/drover-sched/drover/internal/acl"
	"github.com/drover-sched/drover/internal/apijob"
	"github.com/drover-sched/drover/structs"
)

// confirmation is the page before an action that stops work. Its form posts to its own address.
type confirmation struct {
	Title, Text string
	Fields      []field
	Diff        *diff
	Button      string
	Routine     bool // its button is not red
	Back        string
}

type field struct {
	Type        string // "hidden", "checkbox" or "text"
	Name, Value string
	Label, Hint string
}

func hidden(name, value string) field { return field{Type: "hidden", Name: name, Value: value} }

func (v *visit) confirm(c confirmation) error { return v.show("confirmation", c.Title, c) }

const purgeWarning = "Its versions are forgotten, and that cannot be undone."

func confirmStop(v *visit) error {
	job, err := v.job()
	if err != nil {
		return err
	}
	if job.Stop {
		return v.confirm(confirmation{
			Title: "Purge " + job.ID + "?", Text: purgeWarning, Fields: []field{hidden("purge", "true")}, Button: "Purge job", Back: jobLink(job.Key()),
		})
	}
	text := countText(countLive(v.jobAllocations(job)), "allocation") + " will be stopped. The job can be run again later."
	if job.IsParent() {
		text = "It will start no more children. The job can be run again later."
	}
	return v.confirm(confirmation{
		Title: "Stop " + job.ID + "?", Text: text, Button: "Stop job", Back: jobLink(job.Key()),
		Fields: []field{{Type: "checkbox", Name: "purge", Label: "Purge it too", Hint: purgeWarning}},
	})
}

func stopJob(v *visit) error {
	key, purge := v.jobKey(), v.form.Has("purge")
	if _, err := v.Server.StopJob(v.ctx, key, structs.StopOptions{Purge: purge}); err != nil {
		return err
	}
	if purge {
		return v.done(jobsPath, fmt.Sprintf("Job %q was stopped and purged.", key.ID))
	}
	return v.done(jobLink(key), "The job was stopped.")
}

// scaling reads the group and count that a form or a link asks for.
func (v *visit) scaling(values url.Values) (request structs.ScaleRequest, now int, err error) {
	job, badJob := v.job()
	count, badCount := numberIn(values, "count")
	if err := cmp.Or(badJob, badCount); err != nil {
		return request, 0, err
	}
	group := job.Group(values.Get("group"))
	if group == nil {
		return request, 0, notFound("group", values.Get("group"))
	}
	return structs.ScaleRequest{Job: job.Key(), Group: group.Name, Count: count}, group.Count, nil
}

func confirmScale(v *visit) error {
	request, now, err := v.scaling(v.query)
	if err != nil {
		return err
	}
	return v.confirm(confirmation{
		Title:  fmt.Sprintf("Scale %s from %d to %d?", request.Group, now, request.Count),
		Text:   fmt.Sprintf("Up to %s of %s will be stopped.", countText(max(now-request.Count, 0), "allocation"), request.Job.ID),
		Fields: []field{hidden("group", request.Group), hidden("count", strconv.Itoa(request.Count)), hidden("confirmed", "true")},
		Button: "Scale down", Back: jobLink(request.Job),
	})
}

// scaleJob raises a count at once, and asks before it lowers one.
func scaleJob(v *visit) error {
	request, now, err := v.scaling(v.form)
	if err != nil {
		return err
	}
	if request.Count < now && !v.form.Has("confirmed") {
		return v.redirect(v.with("group", request.Group, "count", strconv.Itoa(request.Count)))
	}
	receipt, err := v.Server.ScaleJob(v.ctx, request)
	if err != nil {
		return err
	}
	return v.done(jobLink(request.Job), fmt.Sprintf("Group %q was scaled to %d.", request.Group, request.Count), receipt.Warnings...)
}

func confirmRevert(v *visit) error {
	job, badJob := v.job()
	number, badNumber := numberIn(v.query, "version")
	if err := cmp.Or(badJob, badNumber); err != nil {
		return err
	}
	target, err := v.version(number)
	if err != nil {
		return err
	}
	return v.confirm(confirmation{
		Title:  fmt.Sprintf("Revert %s to version %d?", job.ID, number),
		Text:   "It is submitted again as a new version, which makes these changes.",
		Fields: []field{hidden("version", versionText(target)), hidden("current", versionText(job))},
		Diff:   diffOf(apijob.Diff(job, target)), Button: "Revert", Back: jobLink(job.Key()) + "/versions",
	})
}

// revertJob is refused if the job has changed since its diff was shown.
func revertJob(v *visit) error {
	version, badVersion := numberIn(v.form, "version")
	current, badCurrent := numberIn(v.form, "current")
	if err := cmp.Or(badVersion, badCurrent); err != nil {
		return err
	}
	request := structs.RevertRequest{Job: v.jobKey(), Version: uint64(version), IfVersion: new(uint64(current))}
	if err := v.require(acl.Revert(request)); err != nil {
		return err
	}
	receipt, err := v.Server.RevertJob(v.ctx, request)
	if err != nil {
		return err
	}
	return v.done(jobLink(request.Job), fmt.Sprintf("The job was reverted to version %d.", version), receipt.Warnings...)
}

func (v *visit) deployment() (*structs.Deployment, error) {
	if d := v.st.Deployment(v.id()); d != nil {
		return d, nil
	}
	return nil, notFound("deployment", v.id())
}

func confirmPromotion(v *visit) error {
	d, err := v.deployment()
	if err != nil {
		return err
	}
	return v.confirm(confirmation{
		Title:  fmt.Sprintf("Promote version %d of %s?", d.JobVersion, d.Job.ID),
		Text:   "Its canaries become ordinary allocations, and those of older versions are replaced. Every canary must be healthy.",
		Button: "Promote", Routine: true, Back: jobLink(d.Job),
	})
}

func promote(v *visit) error {
	d, err := v.deployment()
	if err != nil {
		return err
	}
	if _, err := v.Server.PromoteDeployment(v.ctx, d.ID, structs.PromoteOptions{}); err != nil {
		return err
	}
	return v.done(jobLink(d.Job), fmt.Sprintf("Version %d was promoted.", d.JobVersion))
}
