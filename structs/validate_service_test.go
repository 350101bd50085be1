package structs

import (
	"testing"
	"time"

	"github.com/shoenig/test/must"
)

func TestValidateServices(t *testing.T) {
	refusesEach(t, map[string]edit{
		`name: "a_b" is not a DNS label`:     func(_ *Job, g *Group, _ *Task) { g.Services = []Service{{Name: "a_b"}} },
		`name: "shop-a_b-main"`:              func(_ *Job, g *Group, task *Task) { g.Name, task.Services = "a_b", []Service{{}} },
		`service #2 > name: another service`: func(_ *Job, g *Group, _ *Task) { g.Services = []Service{{}, {}} },
		`provider: "nomad" differs from "consul"`: func(_ *Job, g *Group, task *Task) {
			g.Services, task.Services = []Service{{}}, []Service{{Provider: "nomad"}}
		},
		`address_mode: "driver"`: func(_ *Job, g *Group, _ *Task) { g.Services = []Service{{AddressMode: "driver"}} },
		`address_mode: "alloc"`:  func(_ *Job, _ *Group, task *Task) { task.Services = []Service{{AddressMode: "alloc"}} },
		`contradicts address`: func(_ *Job, g *Group, _ *Task) {
			g.Services = []Service{{AddressMode: "host", Address: "x"}}
		},
		`port: the group has no port "http"`: func(_ *Job, _ *Group, task *Task) {
			task.Services = []Service{{Port: "http"}}
		},
		`port: "80" is a number`:        func(_ *Job, _ *Group, task *Task) { task.Services = []Service{{Port: "80"}} },
		`task: "other" is not the task`: func(_ *Job, _ *Group, task *Task) { task.Services = []Service{{Task: "other"}} },
		`check #2 > name: another check`: func(_ *Job, _ *Group, task *Task) {
			check := Check{Type: "script", Command: "x", Interval: time.Second, Timeout: time.Second}
			task.Services = []Service{{Checks: []Check{check, check}}}
		},
	})
}

func TestValidateChecks(t *testing.T) {
	validate := func(change func(*Service, *Check)) error {
		s := Service{Port: "http", Checks: []Check{{Type: "http", Path: "/", Interval: time.Second, Timeout: time.Second}}}
		change(&s, &s.Checks[0])
		return editedJob(func(_ *Job, g *Group, _ *Task) { g.Services = []Service{s} }).Validate()
	}
	must.NoError(t, validate(func(*Service, *Check) {}))
	for want, change := range map[string]func(*Service, *Check){
		`interval: 0s`:           func(_ *Service, c *Check) { c.Interval = 0 },
		`timeout: 1ms`:           func(_ *Service, c *Check) { c.Timeout = time.Millisecond },
		`type: "udp"`:            func(_ *Service, c *Check) { c.Type = "udp" },
		`protocol: "ftp"`:        func(_ *Service, c *Check) { c.Protocol = "ftp" },
		`method: "FETCH"`:        func(s *Service, c *Check) { s.Provider, c.Method = "nomad", "fetch" },
		`success_before_passing`: func(_ *Service, c *Check) { c.SuccessBeforePassing = -1 },
		`path: "http://a/"`:      func(_ *Service, c *Check) { c.Path = "http://a/" },
		`port: missing`:          func(s *Service, _ *Check) { s.Port = "" },
		`command: missing`:       func(_ *Service, c *Check) { c.Type, c.Task = "script", "main" },
		`task: missing`:          func(_ *Service, c *Check) { c.Type, c.Command = "script", "x" },
		`no task "other"`:        func(_ *Service, c *Check) { c.Task = "other" },
		`check_restart > limit`:  func(_ *Service, c *Check) { c.Restart = &CheckRestart{Limit: -1} },
		`on_update: "ignore"`:    func(s *Service, c *Check) { s.OnUpdate, c.Restart = "ignore", &CheckRestart{} },
	} {
		t.Run(want, func(t *testing.T) { mustHaveOnly(t, validate(change), want) })
	}
}

func TestEitherProviderTakesEveryCheck(t *testing.T) {
	for _, provider := range []string{"nomad", "consul"} {
		for _, kind := range []string{"http", "tcp", "grpc", "script"} {
			check := Check{
				Type: kind, Interval: time.Second, Timeout: time.Second, AddressMode: "driver",
				Path: "/", Protocol: "HTTPS", TLSServerName: "shop.test", Command: "true",
				SuccessBeforePassing: 2, FailuresBeforeWarning: 2, FailuresBeforeCritical: 3,
				OnUpdate: "ignore_warnings", Restart: &CheckRestart{Limit: 3, IgnoreWarnings: true},
			}
			j := editedJob(func(_ *Job, _ *Group, task *Task) {
				task.Services = []Service{{Provider: provider, Port: "80", AddressMode: "driver", Checks: []Check{check}}}
			})
			must.NoError(t, j.Validate())
		}
	}
}
