package templates

import (
	"strings"
	"testing"

	"github.com/shoenig/test/must"
	"golang.org/x/text/encoding/unicode"

	files "github.com/drover-sched/drover/agent/internal/taskfs/taskfstest"
	"github.com/drover-sched/drover/structs"
)

func TestEnvFiles(t *testing.T) {
	const text = `# a comment

  A=a=b
B = two words  # and a comment
export C="\u00e9\n#\""
D='\n "#' and "more"
E=
export=${X}\n
`
	want := map[string]string{"A": "a=b", "B": "two words", "C": "é\n#\"", "D": `\n "# and more`, "E": "", "export": `${X}\n`}
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
	must.NoError(t, err)
	for _, saved := range []string{text, "\ufeff" + text, strings.ReplaceAll(text, "\n", "\r\n"), utf16} {
		got, err := parseEnvFile([]byte(saved))
		must.NoError(t, err)
		must.Eq(t, want, got)
	}
	for line, want := range map[string]string{
		"hunter2": "not NAME=value", "hunter2+x=1": "a name starts", "=hunter2": "a name starts", `A="hunter2`: "not closed",
		`A=hunter2'`: "not closed", `A="hunter2\q"`: "an escape", `A="hunter2\u0000"`: "zero byte",
	} {
		_, err := parseEnvFile([]byte("OK=1\n" + line))
		must.ErrorContains(t, err, "line 2 ")
		must.ErrorContains(t, err, want)
		must.StrNotContains(t, err.Error(), "hunter2")
	}
}

func TestEnvIsReadFromDisk(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		specs := []structs.Template{
			{Destination: "secrets/a", Env: true, Data: "A={{ key `app/a` | toJSON }}\nB=1"},
			{Destination: "secrets/b", Env: true, Data: "B=2"},
			{Destination: "secrets/c", Data: "C=3"},
		}
		w.put("app", "a=x\n#'\"")
		set := w.start(specs...)
		set.Close()
		w.err = structs.ErrUnavailable
		env, err := w.open(specs...).Env()
		must.NoError(t, err)
		must.Eq(t, map[string]string{"A": "x\n#'\"", "B": "2"}, env)

		files.Write(t, w.dirs.Secrets+"/b", "oops")
		_, err = set.Env()
		must.ErrorContains(t, err, `template "secrets/b": line 1 of the rendered environment`)
	})
}
