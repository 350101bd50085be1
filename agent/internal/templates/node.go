package templates

import (
	"fmt"
	"reflect"
	"strconv"
	"strings"
	"sync"
	"text/template"
	"time"

	sockaddr "github.com/hashicorp/go-sockaddr/template"
)

// nodeFunctions are those that read the task, its node or the rendering itself.
func nodeFunctions() map[string]function {
	return map[string]function{
		"env":             {body: (*run).env, input: true},
		"mustEnv":         {body: (*run).mustEnv, input: true},
		"envOrDefault":    {body: (*run).envOrDefault, input: true},
		"file":            {body: (*run).file, input: true},
		"sockaddr":        {body: (*run).sockaddr, input: true},
		"timestamp":       {body: timestamp, volatile: true},
		"executeTemplate": {body: (*run).executeTemplate},
		"scratch":         {body: func(r *run) scratch { return r.scratch }},
	}
}

func (r *run) envOrDefault(name, fallback string) string {
	if value, ok := r.config.Env[name]; ok {
		return value
	}
	if r.config.Resolve != nil {
		if value, ok := r.config.Resolve(name); ok {
			return value
		}
	}
	return fallback
}

func (r *run) env(name string) string { return r.envOrDefault(name, "") }

func (r *run) mustEnv(name string) (string, error) {
	if value := r.env(name); value != "" {
		return value, nil
	}
	return "", failf("%q is not set, or is empty", r.show(name))
}

func (r *run) file(name string) (string, error) {
	a, err := r.ask(lookupFile, "", name)
	if a.file != nil {
		return *a.file, nil
	}
	if err == nil {
		r.await(name, fmt.Sprintf("file %q", r.show(name)))
	}
	return "", err
}

func timestamp(layout ...string) (string, error) {
	now := time.Now().UTC()
	switch {
	case len(layout) > 1:
		return "", failf("it takes one layout, or none")
	case len(layout) == 0:
		return now.Format(time.RFC3339), nil
	case layout[0] == "unix":
		return strconv.FormatInt(now.Unix(), 10), nil
	}
	return now.Format(layout[0]), nil
}

func (r *run) executeTemplate(name string, data ...any) (string, error) {
	t := r.main.Lookup(name)
	switch {
	case t == nil:
		return "", failf("no template %q is defined", r.show(name))
	case len(data) > 1:
		return "", failf("it takes a name, and at most one value")
	}
	return executeInner(t, append(data, nil)[0])
}

func executeInner(t *template.Template, data any) (string, error) {
	var out boundedBuffer
	if err := t.Execute(&out, data); err != nil {
		return "", withoutValues(explain(err))
	}
	return string(out.Bytes()), nil
}

var sockaddrLibrary = sync.OnceValue(func() map[string]function {
	all := printFunctions()
	for _, group := range []template.FuncMap{sockaddr.SourceFuncs, sockaddr.SortFuncs, sockaddr.FilterFuncs, sockaddr.HelperFuncs} {
		for name, body := range group {
			all[name] = function{body: body}
		}
	}
	all["join"] = function{body: sockaddr.HelperFuncs["join"], check: func(a []reflect.Value) error { return checkJoin(a[1:]) }}
	return all
})

// sockaddr runs an expression of go-sockaddr. That is a template too, so it is run
// here, within the same limits.
func (r *run) sockaddr(words ...string) (string, error) {
	p, faults := compile("{{"+strings.Join(words, " ")+"}}", "", "", sockaddrLibrary())
	if len(faults) > 0 {
		return "", failf("%s", r.show(withoutValues(faults[0]).Error()))
	}
	return executeInner(r.link(p), nil)
}
