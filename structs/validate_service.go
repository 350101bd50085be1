package structs

import (
	"cmp"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

var (
	dnsLabel  = regexp.MustCompile(`^[a-zA-Z0-9]([a-zA-Z0-9-]{0,61}[a-zA-Z0-9])?$`)
	reference = regexp.MustCompile(`\$\{[^}]+\}`)
)

// serviceSite is where a service is declared: in a task, or if that is nil, in the group.
type serviceSite struct {
	group *Group
	task  *Task
}

func (c *checker) services(g *Group, t *Task, services []Service) {
	if len(services) == 0 {
		return
	}
	site, provider := serviceSite{g, t}, firstProvider(g)
	var names seen[[2]string]
	each(c, "service", services, func(s *Service) {
		if names.again([2]string{s.Name, s.Port}) {
			c.failf("name", "another service here is called %s and has the same port; rename one", quote(s.Name))
		}
		oneOf(c, "provider", s.Provider, "nomad", "consul")
		if s.Provider != provider {
			c.failf("provider", "%s differs from %s, which the group's first service uses; use one provider", quote(s.Provider), quote(provider))
		}
		c.service(site, s)
	})
}

func firstProvider(g *Group) string {
	if len(g.Services) > 0 {
		return g.Services[0].Provider
	}
	for _, t := range g.Tasks {
		if t != nil && len(t.Services) > 0 {
			return t.Services[0].Provider
		}
	}
	return ""
}

func (c *checker) service(site serviceSite, s *Service) {
	if !dnsLabel.MatchString(reference.ReplaceAllLiteralString(s.Name, "x")) {
		c.failf("name", "%s is not a DNS label; use up to 63 letters, digits and inner dashes", quote(s.Name))
	}
	c.onUpdate(s.OnUpdate)
	if site.task == nil {
		oneOf(c, "address_mode", s.AddressMode, "auto", "host", "alloc", "alloc_ipv6")
	} else {
		oneOf(c, "address_mode", s.AddressMode, "auto", "host", "driver")
		c.taskPort(site.group, s.Port, s.AddressMode)
		if s.Task != "" && s.Task != site.task.Name {
			c.failf("task", "%s is not the task that the service is in; remove it, or move the service to the group", quote(s.Task))
		}
	}
	if s.Address != "" && s.AddressMode != "auto" {
		c.failf("address_mode", `%s contradicts address; use "auto"`, quote(s.AddressMode))
	}
	var names seen[string]
	each(c, "check", s.Checks, func(check *Check) {
		if site.task != nil && names.again(check.Name) {
			c.failf("name", "another check of the service is called %s; give each its own name", quote(check.Name))
		}
		c.check(site, s, check)
	})
}

func (c *checker) onUpdate(value string) {
	oneOf(c, "on_update", value, "require_healthy", "ignore_warnings", "ignore")
}

// taskPort checks a port that a task's service or check names. Only the driver
// can reach a port by its number.
func (c *checker) taskPort(g *Group, label, addressMode string) {
	ports := g.Network.Ports
	if label == "" || slices.ContainsFunc(ports, func(p Port) bool { return p.Label == label }) {
		return
	}
	if _, err := strconv.Atoi(label); err != nil {
		c.undeclared("port", "port", label, len(ports), func(i int) string { return ports[i].Label })
	} else if addressMode != "driver" {
		c.failf("port", `%s is a number; use a port's label, or set address_mode = "driver"`, quote(label))
	}
}

func (c *checker) check(site serviceSite, s *Service, check *Check) {
	atLeast(c, "interval", check.Interval, time.Second)
	atLeast(c, "timeout", check.Timeout, time.Second)
	oneOf(c, "initial_status", check.InitialStatus, "", "passing", "warning", "critical")
	c.onUpdate(check.OnUpdate)
	c.checkRestart(check)
	oneOf(c, "type", check.Type, "http", "tcp", "grpc", "script")
	atLeast(c, "success_before_passing", check.SuccessBeforePassing, 0)
	atLeast(c, "failures_before_warning", check.FailuresBeforeWarning, 0)
	atLeast(c, "failures_before_critical", check.FailuresBeforeCritical, 0)
	c.checkTarget(site, s, check)
	switch check.Type {
	case "http":
		c.httpCheck(s, check)
	case "script":
		if check.Command == "" {
			c.failf("command", "missing the command that a script check runs")
		}
	}
}

// checkTarget checks the port that a check probes, and the task that it runs in.
func (c *checker) checkTarget(site serviceSite, s *Service, check *Check) {
	port := cmp.Or(check.Port, s.Port)
	if port == "" && check.Type != "script" {
		c.failf("port", "missing a port; give one to the check or its service")
	}
	if site.task != nil {
		oneOf(c, "address_mode", check.AddressMode, "", "host", "driver")
		if check.Type != "script" {
			c.taskPort(site.group, port, check.AddressMode)
		}
		return
	}
	oneOf(c, "address_mode", check.AddressMode, "", "host", "driver", "alloc", "alloc_ipv6")
	if check.Type == "script" && check.Task == "" && s.Task == "" {
		c.failf("task", "missing the task that a script check runs in")
	}
	if check.Task != "" && !slices.ContainsFunc(site.group.Tasks, func(t *Task) bool { return t != nil && t.Name == check.Task }) {
		c.failf("task", "the group has no task %s; name one of its tasks", quote(check.Task))
	}
}

func (c *checker) checkRestart(check *Check) {
	restart := check.Restart
	if restart == nil {
		return
	}
	if check.OnUpdate == "ignore" || (check.OnUpdate == "ignore_warnings" && !restart.IgnoreWarnings) {
		c.failf("on_update", `%q ignores what check_restart acts on; use "require_healthy"`, check.OnUpdate)
	}
	c.Enter("check_restart")
	atLeast(c, "limit", restart.Limit, 0)
	atLeast(c, "grace", restart.Grace, 0)
	c.Leave()
}

func (c *checker) httpCheck(s *Service, check *Check) {
	if target, err := url.Parse(check.Path); check.Path == "" || err != nil || target.IsAbs() {
		c.failf("path", `%s is not a path such as "/health"`, quote(check.Path))
	}
	if !reference.MatchString(check.Protocol) {
		oneOf(c, "protocol", strings.ToLower(check.Protocol), "", "http", "https")
	}
	if s.Provider == "nomad" { // Jobs written for Consul may use any method.
		oneOf(c, "method", strings.ToUpper(check.Method),
			"", "GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "CONNECT", "OPTIONS", "TRACE")
	}
}
