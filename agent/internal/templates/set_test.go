package templates

import (
	"errors"
	"os"
	"testing"
	"testing/synctest"
	"time"

	"github.com/shoenig/test/must"

	files "github.com/drover-sched/drover/agent/internal/taskfs/taskfstest"
	"github.com/drover-sched/drover/structs"
)

const readsApp = `{{ with nomadVar "app" }}{{ .a }}{{ end }}`

var restart = Change{Restart: true, Files: []string{"local/out"}}

func TestRenderWaitsAndNotesEachCauseOnce(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		w.err = errors.New("connection refused")
		set := w.open(spec(readsApp + `{{ key "db.prod/host" }}{{ index (nomadVar "app").Keys 0 }}`))
		w.blocks(set.Render, time.Minute)
		w.change(func() { w.err = nil })
		w.blocks(set.Render, time.Minute)
		w.put("app", "a=1")
		w.blocks(set.Render, time.Minute)
		must.SliceEmpty(t, files.List(t, w.dirs.Local))
		w.put("db_prod", "host=h")
		must.Eq(t, restart, w.within(set.Render))
		must.Eq(t, "1ha", w.out())
		must.Eq(t, []string{
			"Templates are waiting for the server: connection refused",
			`Template "local/out" is waiting for variable "app"`,
			`Template "local/out" is waiting for key "db.prod/host", which is item "host" of variable "db_prod"`,
		}, w.notes)
	})
}

func TestChangeModes(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		script := structs.ChangeScript{Command: "/reload"}
		w.put("app", "a=1", "b=1")
		set := w.start(
			structs.Template{Data: readsApp, Destination: "a", ChangeMode: "signal", ChangeSignal: "SIGHUP"},
			structs.Template{Data: readsApp, Destination: "b", ChangeMode: "signal", ChangeSignal: "SIGHUP"},
			structs.Template{Data: readsApp, Destination: "c", ChangeMode: "script", ChangeScript: &script},
			structs.Template{Data: readsApp, Destination: "d", ChangeMode: "noop"},
			structs.Template{Data: `{{ key "app/b" }}`, Destination: "e", ChangeMode: "restart"},
		)
		w.put("app", "a=2", "b=1")
		must.Eq(t, Change{Signals: []string{"SIGHUP"}, Scripts: []structs.ChangeScript{script}, Files: []string{"a", "b", "c", "d"}}, w.within(set.Next))
		w.put("app", "a=3", "b=2")
		must.Eq(t, Change{Restart: true, Files: []string{"a", "b", "c", "d", "e"}}, w.within(set.Next))
		w.put("app", "a=3", "b=2", "unread=1")
		w.blocks(set.Next, time.Hour)
		must.Eq(t, 1, w.watching("app"), must.Sprint("the templates share a watch"))
	})
}

func TestQuiescence(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		w.put("app", "a=0")
		patient := spec(readsApp)
		patient.WaitMin, patient.WaitMax = 5*time.Second, 11*time.Second
		set := w.start(patient)
		w.blocks(set.Next, time.Second)

		began := time.Now()
		w.put("app", "a=1")
		w.within(set.Next)
		must.Eq(t, 5*time.Second, time.Since(began))

		began = time.Now()
		for _, item := range []string{"a=2", "a=3", "a=4"} {
			w.put("app", item)
			w.blocks(set.Next, 3*time.Second)
			must.Eq(t, "1", w.out())
		}
		w.put("app", "a=5")
		w.within(set.Next)
		must.Eq(t, 11*time.Second, time.Since(began))
		must.Eq(t, "5", w.out())
	})
}

func TestSplayDelaysTheActionAndLosesNoChange(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		w.put("app", "a=0")
		splayed := spec(readsApp)
		splayed.Splay = 100 * 365 * 24 * time.Hour
		set := w.start(splayed)
		began := time.Now()
		w.put("app", "a=1")
		w.blocks(set.Next, time.Second)
		must.Eq(t, "1", w.out())
		change, err := set.Next(t.Context())
		must.NoError(t, err)
		must.Eq(t, restart, change)
		must.LessEq(t, splayed.Splay+time.Second, time.Since(began))
	})
}

func TestFilesStayWhileTheServerOrAVariableIsAway(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		w.put("app", "a=1")
		set := w.start(spec(readsApp))
		w.put("app")
		w.blocks(set.Next, time.Minute)
		w.change(func() { w.err = structs.ErrUnavailable })
		w.blocks(set.Next, time.Minute)
		must.Eq(t, "1", w.out())
		must.Len(t, 2, w.notes)

		w.put("app", "a=2")
		w.change(func() { w.err, w.index = nil, 1 }) // a server that was restored counts from lower
		must.Eq(t, restart, w.within(set.Next))
		must.Eq(t, "2", w.out())
	})
}

func TestWatchesFollowWhatIsRead(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		w.put("which", "value=blue")
		w.put("blue", "value=1")
		w.put("green", "value=2")
		set := w.start(spec(`{{ key (key "which") }}`))
		w.put("which", "value=green")
		w.within(set.Next)
		w.blocks(set.Next, time.Second)
		must.Eq(t, "2", w.out())
		must.Eq(t, []int{1, 0, 1}, []int{w.watching("which"), w.watching("blue"), w.watching("green")})

		time.AfterFunc(time.Second, set.Close)
		_, err := set.Next(t.Context())
		must.ErrorIs(t, err, ErrClosed)
		synctest.Wait()
		must.Zero(t, w.watching("which"))
	})
}

func TestABadValueLeavesTheFileUntilItIsMended(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		w.put("app", "a=1")
		set := w.start(spec(`{{ key "app/a" | parseInt }}`))
		w.put("app", "a=one")
		_, err := set.Next(t.Context())
		must.EqError(t, err, `template "local/out": line 1: error calling parseInt: cannot parse the text: invalid syntax`)
		w.blocks(set.Next, time.Minute)
		must.Eq(t, "1", w.out())
		w.put("app", "a=2")
		must.Eq(t, restart, w.within(set.Next))
	})
}

func TestAfterARestartOfTheAgent(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		specs := []structs.Template{
			{Destination: "fixed", Data: "text"},
			{Destination: "plain", Data: readsApp},
			{Destination: "random", Data: `{{ key "app/a" }} {{ uuidv4 }} {{ timestamp }}`},
			{Destination: "once", Data: readsApp, Once: true},
		}
		w.put("app", "a=1")
		set := w.start(specs...)
		random := files.Read(t, w.dirs.Task, "random")
		w.put("app", "a=1", "unread=1")
		w.blocks(set.Next, time.Minute)
		set.Close()

		files.Write(t, w.dirs.Task+"/plain", "as the task has edited it")
		set = w.resume(nil, specs...)
		w.blocks(set.Next, time.Minute)
		must.Eq(t, "as the task has edited it", files.Read(t, w.dirs.Task, "plain"))
		must.Eq(t, random, files.Read(t, w.dirs.Task, "random"))
		w.put("app", "a=2")
		must.Eq(t, []string{"plain", "random"}, w.within(set.Next).Files)
		set.Close()

		must.NoError(t, os.Remove(w.dirs.Task+"/fixed"))
		set = w.resume(nil, specs...)
		must.Eq(t, []string{"fixed"}, w.within(set.Next).Files)
		set.Close()

		w.put("app", "a=3")
		must.Eq(t, Change{Restart: true, Files: []string{"plain", "random"}}, w.within(w.resume(nil, specs...).Next))
		must.Eq(t, "1", files.Read(t, w.dirs.Task, "once"))
	})
}

func TestAChangeOutlastsTheAgentThatWroteIt(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		slow := spec(readsApp)
		slow.Splay = 1000 * time.Hour
		w.put("app", "a=1")
		set := w.start(slow)
		must.SliceEmpty(t, w.changing)
		w.put("app", "a=2")
		w.blocks(set.Next, time.Second)
		set.Close()
		must.Eq(t, "2", w.out())
		must.Eq(t, restart, w.within(w.resume(w.changing, spec(readsApp)).Next))
	})
}

func TestAResumedTemplateThatIsStuckHoldsBackNoOther(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		specs := []structs.Template{
			{Destination: "waits", Data: `{{ key "gone/a" }}`},
			{Destination: "fails", Data: `{{ key "bad/a" | parseInt }}`},
			spec(readsApp),
		}
		w.put("gone", "a=1")
		w.put("bad", "a=1")
		w.put("app", "a=1")
		set := w.start(specs...)
		set.Close()
		w.put("gone")
		w.put("bad", "a=x")
		set = w.resume(nil, specs...)
		_, err := set.Next(t.Context())
		must.ErrorContains(t, err, `template "fails"`)
		w.put("app", "a=2")
		must.Eq(t, restart, w.within(set.Next))
	})
}

func TestOnceStopsWatching(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		w.put("app", "a=1")
		set := w.start(structs.Template{Destination: "local/out", Data: readsApp, Once: true})
		w.put("app", "a=2")
		w.blocks(set.Next, time.Minute)
		must.Eq(t, "1", w.out())
		must.Zero(t, w.watching("app"))
	})
}

func TestSourcesAndFiles(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		files.Write(t, w.dirs.Local+"/in", "\ufeff[[ file `alloc/x` ]] {{ kept }}")
		set := w.open(structs.Template{Source: "/local/in", Destination: "local/out", LeftDelimiter: "[[", RightDelimiter: "]]", Perms: "4750"})
		w.blocks(set.Render, time.Minute)
		must.Eq(t, []string{`Template "local/out" is waiting for file "alloc/x"`}, w.notes)
		synctest.Wait() // so that no poll sees the file half written
		files.Write(t, w.dirs.Shared+"/x", "1")
		w.within(set.Render)
		must.Eq(t, "1 {{ kept }}", w.out())
		must.Eq(t, 0o750, files.Stat(t, w.dirs.Local, "out").Mode())
		synctest.Wait()
		files.Write(t, w.dirs.Shared+"/x", "2")
		must.Eq(t, restart, w.within(set.Next))

		for name, want := range map[string]string{
			"local/none": "no such file", "../db/secrets/password": "another task's secrets", "../../outside/secret": "leaves",
		} {
			_, err := w.try(structs.Template{Source: name, Destination: "local/out"})
			must.ErrorContains(t, err, want)
		}
		w.refuses(map[string]string{`{{ file "../db/secrets/password" }}`: "another task's secrets", `{{ file "local" }}`: "not a regular file"})
	})
}

func TestALookupThatCanNeverBeAnswered(t *testing.T) {
	inWorld(t, func(_ *testing.T, w *world) {
		w.err = structs.ErrInvalid
		w.refuses(map[string]string{readsApp: `line 1: error calling nomadVar: "app": invalid request`})
	})
}
