package services

import (
	"context"
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	"github.com/shoenig/test/must"

	"github.com/drover-sched/drover/structs"
)

var ports = []structs.PortClaim{
	{Label: "http", IP: "192.0.2.7", Port: 25000, To: 80},
	{Label: "db", IP: "0.0.0.0", Port: 25001, To: -1},
}

// resolveOne works out addresses without probing them.
func resolveOne(spec Spec, declared structs.Service) (*registration, error) {
	spec.Expand, spec.Ports, spec.Services = expand, ports, []structs.Service{declared}
	return New(Config{NodeIP: "192.0.2.1"}).resolve("", spec)
}

func tcp(port, mode string) []structs.Check {
	return []structs.Check{{Type: "tcp", Port: port, AddressMode: mode, Interval: interval, Timeout: time.Second}}
}

func TestAddresses(t *testing.T) {
	bridged := Spec{NetworkIP: "172.26.64.2"}
	contained := Spec{DriverIP: "172.17.0.2", DriverPorts: map[string]int{"db": 5432}}
	for _, c := range []struct {
		spec    Spec
		service structs.Service
		want    string // the service's address, and then its check's
	}{
		{Spec{}, structs.Service{}, "192.0.2.1 0"},
		{contained, structs.Service{AddressMode: "auto", Port: "${PORT}", Checks: tcp("", "")}, "192.0.2.7 25000 192.0.2.7:25000"},
		{bridged, structs.Service{AddressMode: "host", Port: "db", Checks: tcp("http", "alloc")}, "192.0.2.1 25001 172.26.64.2:80"},
		{Spec{}, structs.Service{Port: "9000", Checks: tcp("", "")}, "192.0.2.1 9000 192.0.2.1:9000"},
		{Spec{}, structs.Service{Address: "${X}.test", Port: "http", Checks: tcp("", "")}, "x.test 25000 x.test:25000"},
		{Spec{}, structs.Service{Address: "x.test", Port: "443", Checks: tcp("http", "host")}, "x.test 443 192.0.2.7:25000"},
		{Spec{}, structs.Service{Address: "[2001:db8::1]", Port: "1", Checks: tcp("", "")}, "2001:db8::1 1 [2001:db8::1]:1"},
		{bridged, structs.Service{AddressMode: "alloc", Port: "http", Checks: tcp("", "")}, "172.26.64.2 80 192.0.2.7:25000"},
		{bridged, structs.Service{AddressMode: "alloc", Port: "db", Checks: tcp("81", "driver")}, "172.26.64.2 25001 172.26.64.2:81"},
		{contained, structs.Service{AddressMode: "driver", Port: "db", Checks: tcp("http", "driver")}, "172.17.0.2 5432 172.17.0.2:80"},
		{contained, structs.Service{AddressMode: "driver", Port: "6379"}, "172.17.0.2 6379"},
	} {
		c.service.Name = "web"
		resolved, err := resolveOne(c.spec, c.service)
		must.NoError(t, err)
		s := resolved.services[0]
		got := fmt.Sprint(s.endpoint.Address, " ", s.endpoint.Port)
		for _, check := range s.checks {
			got += " " + check.target
		}
		must.Eq(t, c.want, got)
	}
}

func TestWhatCannotBeRegistered(t *testing.T) {
	for want, service := range map[string]structs.Service{
		`service "web": the group has no port "htp" (did you mean "http"?)`: {Name: "web", Port: "htp"},
		`its name refers to something that has no value`:                    {Name: "${meta.none}"},
		`its address refers to something that has no value`:                 {Name: "web", Address: "${attr.none}"},
		`port 70000 is out of range`:                                        {Name: "web", Port: "70000"},
		`the task has no address of its own`:                                {Name: "web", AddressMode: "driver"},
		`the group has no address of its own`:                               {Name: "web", AddressMode: "alloc"},
		`check": the group has no port "admin"`:                             {Name: "web", Checks: tcp("admin", "")},
		`neither it nor its service has a port`:                             {Name: "web", Checks: tcp("", "")},
	} {
		_, err := resolveOne(Spec{}, service)
		must.ErrorContains(t, err, want)
	}
	_, err := resolveOne(Spec{NetworkIP: "172.26.64.2"}, structs.Service{Name: "web", AddressMode: "alloc_ipv6"})
	must.ErrorContains(t, err, "no IPv6 address")
}

func TestABadServiceSparesTheOthersAndHoldsHealthBack(t *testing.T) {
	inBubble(t, func(t *testing.T, a *alloc) {
		spec := web()
		spec.Services = append(spec.Services, structs.Service{Name: "admin", Port: "none", Checks: []structs.Check{script(nil)}})
		err := a.Put("main", spec)
		must.EqError(t, err, `service "admin": the group has no port "none"`)
		must.Len(t, 1, a.Endpoints())
		must.False(t, a.healthy())
		must.Eq(t, err.Error(), a.Failing())
		a.Remove("main")
		must.True(t, a.healthy())
	})
}

func TestWhatWasReportedStandsUntilThereIsBetter(t *testing.T) {
	reported := []structs.Endpoint{{Name: "web", Task: "main", Address: "192.0.2.1", Checks: []structs.CheckState{{Name: "alive", Status: passing}}}}
	spec := web(script(func(c *structs.Check) { c.InitialStatus, c.FailuresBeforeCritical = "critical", 2 }))
	for _, recallFirst := range []bool{true, false} {
		inBubble(t, func(t *testing.T, a *alloc) {
			a.exitWith(2)
			if !recallFirst {
				a.put("main", spec)
			}
			a.Recall(reported)
			must.Eq(t, reported, a.Endpoints())
			a.put("main", spec)
			a.pass(interval)
			must.Eq(t, reported, a.Endpoints())
			a.pass(interval)
			a.Recall(reported)
			must.Eq(t, structs.CheckFailing, a.status())

			a.Remove("main")
			a.Recall(reported)
			must.SliceEmpty(t, a.Endpoints())
		})
	}
}

func TestPromotionChangesTagsAndLeavesChecksAlone(t *testing.T) {
	inBubble(t, func(t *testing.T, a *alloc) {
		spec := Spec{Expand: expand, Ports: ports, Canary: true, Services: []structs.Service{{
			Name: "web-${X}", Port: "http", Checks: []structs.Check{script(func(c *structs.Check) { c.Name = "" })},
			Tags: []string{"live-${X}"}, CanaryTags: []string{"canary"},
			Meta: map[string]string{"k${X}": "v${X}"}, CanaryMeta: map[string]string{"new": "yes"},
		}}}
		want := structs.Endpoint{
			Name: "web-x", Task: "main", Label: "http", Address: "192.0.2.7", Port: 25000,
			Tags: []string{"canary"}, Meta: map[string]string{"new": "yes"},
			Checks: []structs.CheckState{{Name: `service: "web-x" check`, Status: passing}},
		}
		a.put("main", spec)
		must.Eq(t, []structs.Endpoint{want}, a.Endpoints())
		a.next(0)
		results, changes, beat := a.Results(), a.seen().changes, time.Now()

		a.pass(time.Second)
		a.put("main", spec)
		must.Eq(t, changes, a.seen().changes)
		spec.Canary, want.Tags, want.Meta = false, []string{"live-x"}, map[string]string{"kx": "vx"}
		a.put("main", spec)
		must.Eq(t, []structs.Endpoint{want}, a.Endpoints())
		must.Eq(t, results, a.Results())
		a.next(0)
		must.Eq(t, interval, time.Since(beat))
		must.Eq(t, changes+1, a.seen().changes)
		a.next(2)
		must.Eq(t, changes+2, a.seen().changes)
	})
}

func TestAChangedCheckBeginsAgainUnderItsID(t *testing.T) {
	inBubble(t, func(t *testing.T, a *alloc) {
		a.put("main", web(script(nil), script(nil)))
		before := a.Results()
		must.NotEq(t, before[0].ID, before[1].ID)
		a.exitWith(2)
		a.put("main", web(script(func(c *structs.Check) { c.Command = "another" }), script(nil)))
		must.Eq(t, pending, a.status())
		must.Eq(t, before[0].ID, a.Results()[0].ID)
		must.Eq(t, before[1], a.Results()[1])

		a.Remove("main")
		runs := len(a.seen().runs)
		a.pass(time.Hour)
		must.Len(t, runs, a.seen().runs)
		must.SliceEmpty(t, a.Endpoints())
	})
}

func TestTheGroupComesFirstAndThenTasksByName(t *testing.T) {
	inBubble(t, func(t *testing.T, a *alloc) {
		for _, owner := range []string{"b", "", "a"} {
			a.put(owner, web(script(nil)))
		}
		for i, owner := range []string{"", "a", "b"} {
			must.Eq(t, owner, a.Endpoints()[i].Task)
			must.Eq(t, owner, a.Results()[i].Task)
		}
	})
}

func TestOnlyCloseWaitsForTheAllocation(t *testing.T) {
	inBubble(t, func(t *testing.T, a *alloc) {
		release, closed := make(chan struct{}), false
		a.cfg.Changed = func() { <-release }
		a.cfg.Exec = func(context.Context, string, structs.Command, structs.Streams) (int, error) {
			<-release
			return 0, nil
		}
		a.put("main", web(script(nil)))
		must.StrContains(t, a.Failing(), "has not answered yet")
		a.TaskRestarted("main")
		a.put("main", web())
		a.Remove("main")

		go func() {
			a.Close()
			closed = true
		}()
		synctest.Wait()
		must.False(t, closed)
		close(release)
		synctest.Wait()
		must.True(t, closed)
		a.put("main", web(script(nil)))
		must.SliceEmpty(t, a.Endpoints())
	})
}
