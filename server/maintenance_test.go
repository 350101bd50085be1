package server_test

import (
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/shoenig/test/must"

	"github.com/drover-sched/drover/client"
	"github.com/drover-sched/drover/internal/acl/acltest"
	"github.com/drover-sched/drover/internal/testutil"
	"github.com/drover-sched/drover/server"
	"github.com/drover-sched/drover/state"
	"github.com/drover-sched/drover/structs"
)

const kernel = "kernel"

var maintenanceEvents = structs.EventFilter{Topics: map[structs.EventTopic][]string{structs.TopicMaintenance: nil}}

func manualConsent(job *structs.Job) {
	job.Groups[0].Disruption = &structs.DisruptionPolicy{Consent: structs.ConsentManual}
}

// runHealthy returns the one allocation of a new job.
func (r *rig) runHealthy(id string, edits ...func(*structs.Job)) *structs.Allocation {
	r.run(testutil.Job(id, 1, append(edits, testutil.NoDeployments)...))
	alloc := r.awaitLive(id, 1)[0]
	report := structs.AllocReport{ID: alloc.ID, Status: structs.ClientRunning, Health: structs.Healthy}
	r.accepted(r.ReportAllocations(r.t.Context(), testutil.Auth(alloc.NodeID), []structs.AllocReport{report}))
	return alloc
}

func (r *rig) answer(job string, status structs.OfferStatus, reason string) {
	r.t.Helper()
	r.accepted(r.AnswerOffer(r.t.Context(), structs.OfferResponse{Window: kernel, Job: key(job), Status: status, Reason: reason}))
}

func (r *rig) awaitDecline(job string) structs.Offer {
	r.t.Helper()
	return *r.await(state.TopicWindows(), func(s *state.Snapshot) bool {
		offer := s.Window(kernel).Offer(key(job))
		return offer != nil && offer.Status == structs.OfferDecline
	}).Window(kernel).Offer(key(job))
}

func (r *rig) awaitMode(mode structs.MachineMode) {
	r.t.Helper()
	r.await(state.TopicWindows(), func(s *state.Snapshot) bool { return s.Window(kernel).Machine("n1").Mode == mode })
}

func (r *rig) awaitMove(alloc *structs.Allocation) {
	r.t.Helper()
	r.await(state.TopicAllocation(alloc.ID), func(s *state.Snapshot) bool { return !s.Allocation(alloc.ID).Live() })
	must.EqOp(r.t, "n2", r.awaitLive(alloc.Job.ID, 1)[0].NodeID)
	r.report(alloc, structs.ClientComplete)
}

func TestAnswersSurviveAFailover(t *testing.T) {
	c := startCluster(t, 3, func(config *server.Config) { config.MinHeartbeatTTL = time.Hour })
	old := c.leader()
	rest := c.other(old)
	rest.join("n1")
	db, web := rest.runHealthy("db", manualConsent), rest.runHealthy("web")
	window := structs.WindowSpec{Name: kernel, Nodes: []string{"n1"}}
	trial, err := rest.PlanWindow(t.Context(), window)
	must.NoError(t, err)
	must.Len(t, 2, trial.Offers)
	began := rest.accepted(rest.PutWindow(t.Context(), window)).Index
	rest.answer("db", structs.OfferDecline, "a backup is under way")
	declined := rest.awaitDecline("db")
	must.StrContains(t, rest.awaitDecline("web").Reason, "no room")
	must.NoError(t, old.Close())

	rest.join("n2") // The next leader answers again for one job, and not for the other.
	rest.awaitMove(web)
	must.Eq(t, declined, rest.awaitDecline("db"))
	must.True(t, rest.state().Allocation(db.ID).Live())

	rest.answer("db", structs.OfferAccept, "")
	rest.awaitMove(db)
	rest.awaitMode(structs.MachineDown)

	user := client.New(client.Config{Servers: []string{c.other(old, rest).address()}})
	defer user.Close()
	ofDB := structs.EventFilter{Topics: map[structs.EventTopic][]string{structs.TopicMaintenance: {"db"}}}
	events, _, err := user.Events(t.Context(), ofDB, structs.Wait{After: began - 1})
	must.NoError(t, err)
	var answers []structs.OfferStatus
	for _, event := range events {
		answers = append(answers, event.Offer.Status)
	}
	must.Eq(t, []structs.OfferStatus{structs.OfferUnknown, structs.OfferDecline, structs.OfferAccept}, answers)
	must.Eq(t, declined, *events[1].Offer)
}

func TestAWindowKeepsItsAnswersAndItsTimesAcrossRestarts(t *testing.T) {
	for name, snapshotBytes := range map[string]int{"from the log": 0, "from a snapshot": 1} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				r := start(t, server.Config{DataDir: t.TempDir(), SnapshotBytes: snapshotBytes, MinHeartbeatTTL: time.Hour})
				r.join("n1")
				db := r.runHealthy("db", manualConsent)
				r.join("n2")
				spec := structs.WindowSpec{Name: kernel, Nodes: []string{"n1"}, Start: time.Now().Add(time.Minute), ForceAfter: time.Minute, Duration: 3 * time.Minute}
				r.accepted(r.PutWindow(t.Context(), spec))
				r.answer("db", structs.OfferDecline, "a backup is under way")
				declined := r.awaitDecline("db")
				time.Sleep(time.Millisecond) // Virtual time passes only once any snapshot has been taken.
				must.EqOp(t, snapshotBytes > 0, len(snapshotsIn(t, r.config.DataDir)) > 0)
				mustBeAbout := func(want time.Time) { must.Between(t, 0, time.Since(want), time.Second) }

				r = r.restart()
				must.Eq(t, declined, r.awaitDecline("db"))
				r.awaitMode(structs.MachineDraining)
				mustBeAbout(spec.Start)

				r = r.restart()
				must.False(t, r.state().Node("n1").Eligible())
				r.awaitMove(db)
				mustBeAbout(spec.ForceTime())
				r.awaitMode(structs.MachineDown)

				r = r.restart()
				must.Nil(t, r.await(state.TopicNode("n1"), func(s *state.Snapshot) bool { return s.Node("n1").Eligible() }).Window(kernel))
				mustBeAbout(spec.End())
			})
		})
	}
}

func TestACallerSeesOnlyItsOwnOffers(t *testing.T) {
	t.Parallel()
	w := acltest.New(t)
	operator := w.Grant("operator", `node { policy = "write" }`).Secret
	as := func(secret string) *client.Client {
		user := client.New(client.Config{Servers: []string{w.RPCAddr()}, Token: secret})
		t.Cleanup(func() { must.NoError(t, user.Close()) })
		return user
	}
	for secret, want := range map[string]struct{ machines, offers bool }{
		w.Secrets[acltest.Reader]: {true, true}, w.Secrets[acltest.Owner]: {false, true}, operator: {true, false}, w.Secrets[acltest.Outsider]: {},
	} {
		user := as(secret)
		windows, _, err := user.Windows(t.Context(), structs.Wait{})
		must.NoError(t, err)
		events, _, err := user.Events(t.Context(), maintenanceEvents, structs.Wait{After: 1, Timeout: 1})
		must.NoError(t, err)
		must.EqOp(t, want.machines, slices.ContainsFunc(events, func(e structs.Event) bool { return e.Window != nil }))
		must.EqOp(t, want.offers, slices.ContainsFunc(events, func(e structs.Event) bool { return e.Offer != nil || e.Window.Offers != nil }))

		window, _, err := user.Window(t.Context(), acltest.Window, structs.Wait{})
		if !want.machines && !want.offers {
			must.ErrorIs(t, err, structs.ErrNotFound)
			must.SliceEmpty(t, windows)
			continue
		}
		must.Eq(t, []*structs.Window{window}, windows)
		must.EqOp(t, want.machines, len(window.Machines)+len(window.Nodes) > 0)
		must.EqOp(t, want.offers, len(window.Offers) > 0)
	}

	spec := w.State().Window(acltest.Window).WindowSpec
	whole, err := w.PlanWindow(t.Context(), spec)
	must.NoError(t, err)
	must.Len(t, 1, whole.Offers)
	seen, err := as(operator).PlanWindow(t.Context(), spec)
	must.NoError(t, err)
	must.SliceEmpty(t, seen.Offers)

	response := structs.OfferResponse{Window: acltest.Window, Job: w.Job.Key(), Status: structs.OfferAccept}
	_, err = as(operator).AnswerOffer(t.Context(), response)
	must.ErrorIs(t, err, structs.ErrDenied)
	_, err = as(w.Secrets[acltest.Owner]).AnswerOffer(t.Context(), response)
	must.NoError(t, err)
}
