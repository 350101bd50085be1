package ui

import (
	"maps"
	"net/url"
	"strings"

	"github.com/drover-sched/drover/structs"
)

// Where Nomad's UI has the same page, the address is the same.
const (
	homePath        = "/ui/"
	jobsPath        = "/ui/jobs"
	runPath         = "/ui/jobs/run"
	allocationsPath = "/ui/allocations"
	deploymentsPath = "/ui/deployments"
	nodesPath       = "/ui/clients"
	windowsPath     = "/ui/maintenance"
	servicesPath    = "/ui/services"
	variablesPath   = "/ui/variables"
	signInPath      = "/ui/sign-in"
)

// keySegment always has the namespace, so that no name, even "run" or "..", can pass for another path.
func keySegment(namespace, name string) string {
	return url.PathEscape(name) + "@" + url.PathEscape(namespace)
}

func jobLink(key structs.JobKey) string { return jobsPath + "/" + keySegment(key.Namespace, key.ID) }

func editLink(key structs.JobKey) string {
	return runPath + "?" + url.Values{"job": {key.ID}, "namespace": {key.Namespace}}.Encode()
}

func allocationLink(id string) string { return allocationsPath + "/" + url.PathEscape(id) }

func logQuery(task string, stream structs.LogStream) string {
	return "?" + url.Values{"task": {task}, "type": {string(stream)}}.Encode()
}

func promoteLink(id string) string { return deploymentsPath + "/" + url.PathEscape(id) + "/promote" }

func nodeLink(id string) string { return nodesPath + "/" + url.PathEscape(id) }

func windowLink(name string) string { return windowsPath + "/" + url.PathEscape(name) }

func offerLink(offer structs.Offer) string {
	return windowLink(offer.Window) + "/offers/" + keySegment(offer.Job.Namespace, offer.Job.ID)
}

func serviceLink(namespace, name string) string {
	return servicesPath + "/" + keySegment(namespace, name)
}

func variableLink(key structs.VariableKey) string {
	return variablesPath + "/var/" + keySegment(key.Namespace, key.Path)
}

// with returns a link to this page with some parameters changed, given as names and values. An empty value removes one.
func (v *visit) with(changes ...string) string {
	query := maps.Clone(v.query)
	for i := 0; i < len(changes); i += 2 {
		query.Set(changes[i], changes[i+1])
	}
	maps.DeleteFunc(query, func(name string, _ []string) bool { return query.Get(name) == "" })
	return strings.TrimSuffix(v.r.URL.EscapedPath()+"?"+query.Encode(), "?")
}

// narrowed is [visit.with] for a filter, whose list starts again at its first page.
func (v *visit) narrowed(changes ...string) string {
	return v.with(append(changes, "page", "", "skip", "")...)
}
