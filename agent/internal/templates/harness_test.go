package templates

import (
	"context"
	"maps"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/shoenig/test/must"

	"github.com/drover-sched/drover/agent/driver"
	files "github.com/drover-sched/drover/agent/internal/taskfs/taskfstest"
	"github.com/drover-sched/drover/structs"
)

// world is a task's folders, and a server in memory that answers blocking queries.
type world struct {
	t     *testing.T
	dirs  driver.Dirs
	state string

	mu        sync.Mutex
	index     uint64
	changed   chan struct{}
	variables map[string]map[string]string // by path, or "path@namespace"
	instances []structs.ServiceInstance
	err       error
	blocked   map[string]int // queries under way, by name
	notes     []string
	changing  []string
}

// inWorld runs a test on a virtual clock.
func inWorld(t *testing.T, test func(*testing.T, *world)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) { test(t, newWorld(t)) })
}

func newWorld(t *testing.T) *world {
	return &world{
		t: t, dirs: files.Dirs(t), state: t.TempDir(), index: 10, changed: make(chan struct{}),
		variables: map[string]map[string]string{}, blocked: map[string]int{},
	}
}

func (w *world) change(apply func()) {
	w.mu.Lock()
	defer w.mu.Unlock()
	apply()
	w.index++
	close(w.changed)
	w.changed = make(chan struct{})
}

// put sets a variable from "name=value" items, or deletes it if there are none.
func (w *world) put(path string, items ...string) {
	w.change(func() {
		delete(w.variables, path)
		if len(items) > 0 {
			w.variables[path] = splitToMap("\x00", "=", strings.Join(items, "\x00"))
		}
	})
}

func (w *world) lookup(ctx context.Context, q structs.Lookup, wait structs.Wait) (structs.Found, uint64, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for w.err == nil && w.index <= wait.After && ctx.Err() == nil {
		changed := w.changed
		w.blocked[q.Name]++
		w.mu.Unlock()
		select {
		case <-changed:
		case <-ctx.Done():
		}
		w.mu.Lock()
		w.blocked[q.Name]--
	}
	if q.AllocID != "id" {
		return structs.Found{}, 0, structs.ErrDenied
	}
	return w.find(q), w.index, w.err
}

func (w *world) find(q structs.Lookup) (found structs.Found) {
	for _, key := range slices.Sorted(maps.Keys(w.variables)) {
		path, namespace, _ := strings.Cut(key, "@")
		info := structs.VariableInfo{VariableKey: structs.VariableKey{Namespace: namespace, Path: path}}
		switch {
		case namespace != q.Namespace:
		case q.Kind == structs.LookupVariable && path == q.Name:
			found.Variable = &structs.Variable{VariableInfo: info, Items: w.variables[key]}
		case q.Kind == structs.LookupVariables && strings.HasPrefix(path, q.Name):
			found.Variables = append(found.Variables, info)
		}
	}
	for _, i := range w.instances {
		switch last := len(found.Services) - 1; {
		case q.Kind == structs.LookupService && i.Name == q.Name:
			found.Instances = append(found.Instances, i)
		case q.Kind == structs.LookupServices && (last < 0 || found.Services[last].Name != i.Name):
			found.Services = append(found.Services, structs.ServiceSummary{ServiceKey: structs.ServiceKey{Name: i.Name}, Tags: i.Tags})
		}
	}
	return found
}

func (w *world) config(specs ...structs.Template) Config {
	return Config{
		Templates: specs, Dirs: w.dirs, StateDir: w.state, AllocID: "id", Lookup: w.lookup,
		Env:      map[string]string{"NOMAD_PORT_http": "8080", "EMPTY": ""},
		Resolve:  func(name string) (string, bool) { return "r1", name == "meta.rack" },
		Note:     func(message string) { w.notes = append(w.notes, message) },
		Changing: func(destination string) { w.changing = append(w.changing, destination) },
	}
}

func (w *world) open(specs ...structs.Template) *Set {
	w.t.Helper()
	set, err := New(w.config(specs...))
	must.NoError(w.t, err)
	w.t.Cleanup(set.Close)
	return set
}

// start opens a set, and renders it.
func (w *world) start(specs ...structs.Template) *Set {
	w.t.Helper()
	set := w.open(specs...)
	w.within(set.Render)
	return set
}

// resume opens a set as the next agent would.
func (w *world) resume(unheeded []string, specs ...structs.Template) *Set {
	w.t.Helper()
	set := w.open(specs...)
	set.Resume(unheeded)
	return set
}

// within calls Render or Next, which must return within an hour.
func (w *world) within(call func(context.Context) (Change, error)) Change {
	w.t.Helper()
	ctx, cancel := context.WithTimeout(w.t.Context(), time.Hour)
	defer cancel()
	change, err := call(ctx)
	must.NoError(w.t, err)
	return change
}

// blocks calls Render or Next, which must not return within that time.
func (w *world) blocks(call func(context.Context) (Change, error), d time.Duration) {
	w.t.Helper()
	ctx, cancel := context.WithTimeout(w.t.Context(), d)
	defer cancel()
	_, err := call(ctx)
	must.ErrorIs(w.t, err, context.DeadlineExceeded)
}

func spec(data string) structs.Template {
	return structs.Template{Data: data, Destination: "local/out", Perms: "0644", ChangeMode: "restart"}
}

func (w *world) out() string {
	w.t.Helper()
	return files.Read(w.t, w.dirs.Local, "out")
}

// try renders one template once.
func (w *world) try(t structs.Template) (string, error) {
	w.t.Helper()
	set, err := New(w.config(t))
	if err != nil {
		return "", err
	}
	defer set.Close()
	ctx, cancel := context.WithTimeout(w.t.Context(), time.Hour)
	defer cancel()
	if _, err := set.Render(ctx); err != nil {
		return "", err
	}
	return w.out(), nil
}

func (w *world) renders(cases map[string]string) {
	w.t.Helper()
	for data, want := range cases {
		got, err := w.try(spec(data))
		must.NoError(w.t, err, must.Sprint(data))
		must.Eq(w.t, want, got, must.Sprint(data))
	}
}

func (w *world) refuses(cases map[string]string) {
	w.t.Helper()
	for data, want := range cases {
		_, err := w.try(spec(data))
		must.ErrorContains(w.t, err, want, must.Sprintf("%.200s", data))
		must.StrNotContains(w.t, err.Error(), "hunter2")
	}
}

// watching counts the queries of a name that are blocked.
func (w *world) watching(name string) int {
	synctest.Wait()
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.blocked[name]
}
