package templates

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"text/template"

	"github.com/drover-sched/drover/internal/suggest"
)

// library returns all the functions of the template language, by name.
var library = sync.OnceValue(func() map[string]function {
	all := map[string]function{}
	for name, f := range sprigFunctions() {
		all[sprigPrefix+name] = f
		if !slices.Contains(builtins, name) {
			all[name] = f
		}
	}
	// Where names collide, consul-template's meaning wins.
	for _, group := range []map[string]function{
		printFunctions(), nodeFunctions(), variableFunctions(), keyFunctions(), serviceFunctions(),
		textFunctions(), encodingFunctions(), collectionFunctions(), mathFunctions(),
	} {
		maps.Copy(all, group)
	}
	return all
})

// printFunctions replaces those of text/template that make text, to bound them.
func printFunctions() map[string]function {
	return map[string]function{
		"print":    {body: fmt.Sprint},
		"println":  {body: fmt.Sprintln},
		"printf":   {body: fmt.Sprintf, check: checkPrintf},
		"html":     {body: template.HTMLEscaper},
		"js":       {body: template.JSEscaper},
		"urlquery": {body: template.URLQueryEscaper},
	}
}

const (
	noVault   = "drover does not use Vault; keep the secret in a variable, and read it with nomadVar"
	noConnect = "drover has no service mesh; use service or nomadService, and keep certificates in variables"
	noNodes   = `drover has no Consul nodes; read this node with env, as in env "node.unique.name" or env "meta.rack", and find others by a service that they run`
	noConsul  = "drover has no Consul peers, partitions or datacenters; this node's datacenter is env \"node.datacenter\""
	noAgent   = "a template cannot read the agent's environment; env reads the task's"
	noSpew    = "use toJSONPretty to see a value"
)

// unsupported says what to use in place of functions that are left out on purpose.
var unsupported = map[string]string{
	"secret": noVault, "secrets": noVault, "pkiCert": noVault,
	"connect": noConnect, "caLeaf": noConnect, "caRoots": noConnect,
	"node": noNodes, "nodes": noNodes,
	"datacenters": noConsul, "peerings": noConsul, "partitions": noConsul,
	"exportedServices": noConsul, "importedServices": noConsul,
	"sprig_env": noAgent, "expandenv": noAgent,
	"spew_dump": noSpew, "spew_sdump": noSpew, "spew_printf": noSpew, "spew_sprintf": noSpew,
	"getHostByName": "a template cannot reach the network; use service or nomadService",
	"plugin":        "a template cannot run programs; use a prestart task",
	"writeToFile":   "a template writes only its destination; use another template",
}

// whyNot explains a call of a function that is not among those known.
func whyNot(name string, known map[string]function) error {
	for _, spelling := range []string{name, strings.TrimPrefix(name, sprigPrefix)} {
		if advice, ok := unsupported[spelling]; ok {
			return failf("function %q is not supported: %s", name, advice)
		}
	}
	return failf("unknown function %q%s", name, suggest.Hint(name, append(slices.Sorted(maps.Keys(known)), builtins...)))
}
