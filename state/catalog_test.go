package state_test

import (
	"fmt"
	"slices"
	"testing"
	"testing/synctest"
	"unsafe"

	"github.com/shoenig/test/must"

	"github.com/drover-sched/drover/state"
	"github.com/drover-sched/drover/structs"
)

var serviceNames = []string{"web", "web2"}

func serviceKey(name string) structs.ServiceKey { return structs.ServiceKey{Name: name}.OrDefault() }

func reportServing(id string, status structs.ClientStatus, endpoints ...structs.Endpoint) state.Command {
	return state.ReportAllocs{Reports: []structs.AllocReport{{ID: id, Status: status, Endpoints: endpoints}}}
}

func (a *author) randomEndpoints() (endpoints []structs.Endpoint) {
	for range a.random.IntN(4) {
		endpoints = append(endpoints, structs.Endpoint{
			Name: pick(a, serviceNames...), Label: pick(a, "http", "admin"), Tags: []string{pick(a, "", "t", "t\x00"), pick(a, "t", "u")},
			Checks: []structs.CheckState{{Name: "up", Status: pick(a, structs.CheckPassing, structs.CheckFailing)}},
		})
	}
	return endpoints
}

// checkCatalog compares the catalog with a scan of the allocations.
func checkCatalog(t *testing.T, s *state.Snapshot) {
	t.Helper()
	var summaries []structs.ServiceSummary
	for _, name := range serviceNames {
		want, got := scanService(s, name), map[string]structs.Endpoint{}
		summary := structs.ServiceSummary{ServiceKey: serviceKey(name)}
		for instance := range s.ServiceInstances(serviceKey(name), "") {
			got[instance.AllocID+instance.Label] = instance.Endpoint
			summary.Tags = append(summary.Tags, instance.Tags...)
			if summary.Instances++; instance.Healthy() {
				summary.Healthy++
			}
		}
		must.Eq(t, want, got)
		if slices.Sort(summary.Tags); summary.Instances > 0 {
			summary.Tags = slices.Compact(summary.Tags)
			summaries = append(summaries, summary)
		}
	}
	must.Eq(t, summaries, slices.Collect(s.Services(serviceKey(""))))
}

func scanService(s *state.Snapshot, name string) map[string]structs.Endpoint {
	found := map[string]structs.Endpoint{}
	for _, alloc := range s.Allocations("", 0) {
		job := s.Job(alloc.Job.Key())
		purged := job == nil || job.CreateIndex != alloc.Job.CreateIndex || s.Node(alloc.NodeID) == nil
		up := alloc.Client == structs.ClientPending || alloc.Client == structs.ClientRunning
		for _, endpoint := range slices.Backward(alloc.Endpoints) {
			if endpoint.Name == name && alloc.Desired == structs.DesiredRun && up && !purged {
				found[alloc.ID+endpoint.Label] = endpoint
			}
		}
	}
	return found
}

func TestCatalogIndexesRiseAndSurviveASnapshot(t *testing.T) {
	topics := []state.Topic{
		state.TopicService(serviceKey("web")), state.TopicServices("*"), state.TopicServices(structs.DefaultNamespace),
		state.TopicVariable(variableKey("x")), state.TopicVariables("*"), state.TopicVariables(structs.DefaultNamespace),
	}
	eachSeed(t, func(t *testing.T, a *author) {
		before := a.Snapshot()
		for range 20 {
			a.improvise(20)
			now := a.Snapshot()
			restored := loaded(t, saved(t, now))
			for _, topic := range topics {
				must.GreaterEq(t, before.IndexOf(topic), now.IndexOf(topic))
				must.EqOp(t, now.IndexOf(topic), restored.IndexOf(topic))
			}
			web := serviceKey("web")
			must.Eq(t, slices.Collect(now.ServiceInstances(web, "")), slices.Collect(restored.ServiceInstances(web, "")))
			before = now
		}
	})
}

func TestAServiceChangesOnlyWithItsInstances(t *testing.T) {
	web := structs.Endpoint{Name: "web", Port: 80, Checks: []structs.CheckState{{Status: structs.CheckPassing}}}
	sick := structs.Endpoint{Name: "web", Port: 80, Checks: []structs.CheckState{{Status: structs.CheckFailing}}}
	serve := func(status structs.ClientStatus, endpoints ...structs.Endpoint) func(*watched) state.Command {
		return func(w *watched) state.Command { return reportServing(w.alloc, status, endpoints...) }
	}
	just := func(command state.Command) func(*watched) state.Command {
		return func(*watched) state.Command { return command }
	}
	moved := putNode("n1").(state.PutNode)
	moved.Spec.Datacenter = "elsewhere"
	const changed, gone = "all web: [ServiceRegistration]", "all web: [ServiceDeregistration]"
	for name, c := range map[string]struct {
		change func(*watched) state.Command
		want   string
	}{
		"the same report": {serve(structs.ClientRunning, web), ": []"},
		"the same node":   {just(putNode("n1")), ": []"},
		"another service": {serve(structs.ClientRunning, web, structs.Endpoint{Name: "new"}), "all new: [ServiceRegistration]"},
		"a check fails":   {serve(structs.ClientRunning, sick), changed},
		"the node moves":  {just(moved), changed},
		"withdrawn":       {serve(structs.ClientRunning), gone},
		"failed":          {serve(structs.ClientFailed, web), gone},
		"job purged":      {just(state.PurgeJob{Job: key("a")}), gone},
		"node purged":     {just(state.PurgeNode{ID: "n1"}), gone},
		"unknown":         {func(w *watched) state.Command { return state.MarkUnknown{IDs: []string{w.alloc}} }, gone},
		"stopped": {func(w *watched) state.Command {
			return state.ApplyPlan{Plan: &structs.Plan{Job: key("a"), Stops: []structs.Stop{{AllocID: w.alloc}}}}
		}, gone},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				w := newWatched(t)
				commit := func() { must.NoError(t, w.store.Commit(w.Seal().Entry)) }
				w.topics = map[string]state.Topic{
					"all": state.TopicServices(structs.DefaultNamespace), "web": state.TopicService(serviceKey("web")), "new": state.TopicService(serviceKey("new")),
				}
				w.do(reportServing(w.alloc, structs.ClientPending, web))
				commit()
				w.do(c.change(w))
				woken := w.wokenBy(t.Context(), commit)
				var types []structs.EventType
				for _, event := range readAll(t, w.store, structs.EventFilter{Topics: map[structs.EventTopic][]string{structs.TopicService: nil}}, w.Index()-1) {
					types = append(types, event.Type)
				}
				must.EqOp(t, c.want, fmt.Sprint(woken, ": ", types))
				alloc := w.Allocation(w.alloc)
				must.False(t, alloc.Finished() && alloc.Endpoints != nil)
			})
		})
	}
}

func TestAChangeCostsTheSameInALargeService(t *testing.T) {
	mallocs := func(instances int) float64 {
		a := newAuthor(1)
		a.do(a.putJob("a"), putNode("n1"))
		var id string
		for range instances {
			id = a.place("a", "n1")
			a.do(reportServing(id, structs.ClientRunning, structs.Endpoint{Name: "web", Tags: []string{id}}))
		}
		return testing.AllocsPerRun(10, func() {
			a.do(reportServing(id, structs.ClientRunning, structs.Endpoint{Name: "web", Tags: []string{id}, Port: int(a.Index())}))
			a.Seal()
		})
	}
	must.Less(t, 2*mallocs(10), mallocs(10_000))
}

func TestAnAllocationKeepsItsSizeClass(t *testing.T) {
	must.LessEq(t, 480, unsafe.Sizeof(structs.Allocation{}), must.Sprint("the next class costs 32 MB more for a million"))
}
