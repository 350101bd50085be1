package services

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"net"
	"strconv"
	"strings"

	"github.com/drover-sched/drover/internal/convert"
	"github.com/drover-sched/drover/structs"
)

// resolver turns an owner's services, as the job gives them, into endpoints and checks.
type resolver struct {
	Spec
	allocID, nodeIP, owner string
	namesakes              map[string]int // the checks so far, by their names
}

func (r *resolver) service(declared structs.Service) (service, error) {
	name := r.Expand(declared.Name)
	if name == "" || strings.Contains(name, "${") {
		return service{}, errors.New("its name refers to something that has no value")
	}
	host, port, err := r.locate(declared.AddressMode, r.Expand(declared.Address), r.Expand(declared.Port))
	if err != nil {
		return service{}, err
	}
	tags, meta := declared.Tags, declared.Meta
	if r.Canary && len(declared.CanaryTags) > 0 {
		tags = declared.CanaryTags
	}
	if r.Canary && len(declared.CanaryMeta) > 0 {
		meta = declared.CanaryMeta
	}
	resolved := service{endpoint: structs.Endpoint{
		Name: name, Task: r.owner, Label: declared.Port, Address: host, Port: port,
		Tags: r.expandList(tags), Meta: expandMap(r.Expand, meta, r.Expand),
	}}
	if err := resolved.endpoint.Validate(); err != nil { // The server would refuse the allocation's whole report.
		return service{}, err
	}
	for _, c := range declared.Checks {
		d := definition{Check: r.expandCheck(c), id: r.checkID(declared, c), owner: r.owner, service: name}
		d.Name = cmp.Or(d.Name, defaultCheckName(name))
		d.Task = cmp.Or(r.owner, c.Task, declared.Task)
		if d.target, err = r.target(declared, d.Check); err != nil {
			return service{}, fmt.Errorf("check %q: %w", d.Name, err)
		}
		resolved.checks = append(resolved.checks, &check{definition: d})
	}
	return resolved, nil
}

// checkID depends on names alone, so that it outlasts updates and the agent.
func (r *resolver) checkID(s structs.Service, c structs.Check) string {
	names := fmt.Sprintf("%q", []string{r.allocID, r.owner, s.Name, s.Port, c.Name})
	r.namesakes[names]++
	sum := sha256.Sum256([]byte(names + strconv.Itoa(r.namesakes[names])))
	return hex.EncodeToString(sum[:16])
}

// target returns the host and port that a check probes, which a script has no need of.
func (r *resolver) target(s structs.Service, c structs.Check) (string, error) {
	label := cmp.Or(c.Port, r.Expand(s.Port))
	switch {
	case c.Interval <= 0 || c.Timeout <= 0:
		return "", errors.New("it needs an interval and a timeout")
	case c.Type == "script":
		return "", nil
	case networkProbes[c.Type] == nil:
		return "", fmt.Errorf("%q is not a type of check that this node knows", c.Type)
	case c.Type == "http" && c.Protocol != "http" && c.Protocol != "https":
		return "", fmt.Errorf(`protocol %q is neither "http" nor "https"`, c.Protocol)
	case label == "":
		return "", errors.New("neither it nor its service has a port")
	}
	address := ""
	if c.AddressMode == "" { // It takes its service's address, but never its service's mode.
		address = r.Expand(s.Address)
	}
	host, port, err := r.locate(c.AddressMode, address, label)
	return net.JoinHostPort(host, strconv.Itoa(port)), err
}

func (r *resolver) expandCheck(c structs.Check) structs.Check {
	for _, text := range []*string{&c.Name, &c.Port, &c.Protocol, &c.Method, &c.Path, &c.Body, &c.TLSServerName, &c.GRPCService, &c.Command} {
		*text = r.Expand(*text)
	}
	c.Protocol, c.Method = cmp.Or(strings.ToLower(c.Protocol), "http"), strings.ToUpper(c.Method)
	c.Args, c.Header = r.expandList(c.Args), expandMap(r.Expand, c.Header, r.expandList)
	return c
}

func (r *resolver) expandList(texts []string) []string { return convert.List(texts, r.Expand) }

func expandMap[V any](expandKey func(string) string, entries map[string]V, expandValue func(V) V) map[string]V {
	if len(entries) == 0 {
		return nil
	}
	expanded := make(map[string]V, len(entries))
	for key, value := range entries {
		expanded[expandKey(key)] = expandValue(value)
	}
	return expanded
}
