package apijob

import (
	"fmt"
	"strings"
	"testing"

	"github.com/hashicorp/nomad/api"
	"github.com/shoenig/test/must"
	"pgregory.net/rapid"

	"github.com/drover-sched/drover/internal/convert"
	"github.com/drover-sched/drover/structs"
)

// outline prints a diff without its unchanged fields.
func outline(diff *api.JobDiff) string {
	var text strings.Builder
	var block func(indent, heading string, fields []*api.FieldDiff, objects []*api.ObjectDiff)
	block = func(indent, heading string, fields []*api.FieldDiff, objects []*api.ObjectDiff) {
		text.WriteString("\n" + indent + heading)
		for _, f := range fields {
			if f.Type != diffNone {
				fmt.Fprintf(&text, "\n%s  %s %s: %q => %q", indent, f.Type, f.Name, f.Old, f.New)
			}
		}
		for _, o := range objects {
			block(indent+"  ", o.Type+" "+o.Name, o.Fields, o.Objects)
		}
	}
	block("", diff.Type+" job "+diff.ID, diff.Fields, diff.Objects)
	for _, g := range diff.TaskGroups {
		block("  ", g.Type+" group "+g.Name, g.Fields, g.Objects)
		for _, task := range g.Tasks {
			block("    ", task.Type+" task "+task.Name, task.Fields, task.Objects)
		}
	}
	return text.String()
}

func withGroup(j *structs.Job, name string) *structs.Job {
	g := j.Copy().Groups[0]
	g.Name = name
	j.Groups = append(j.Groups, g)
	return j
}

func TestDiff(t *testing.T) {
	const floor, ceiling = `{"LTarget": "${meta.n}", "Operand": ">", "RTarget": "1"}`, `{"LTarget": "${meta.n}", "Operand": "<", "RTarget": "9"}`
	old := withGroup(accept(t, jobText(`"Constraints": [`+floor+`]`,
		`"Networks": [{"DynamicPorts": [{"Label": "a"}, {"Label": "b"}]}]`,
		`"Env": {"RELEASE": "one", "DEBUG": ""}, "Config": {"command": "app", "args": ["-v"]}`)), "db")
	next := accept(t, jobText(`"Priority": 60, "Constraints": [`+ceiling+`, `+floor+`]`,
		`"Count": 3, "Networks": [{"DynamicPorts": [{"Label": "b", "To": 80}, {"Label": "a"}]}]`,
		`"Env": {"RELEASE": "two"}, "Config": {"command": "app", "args": ["-v", 2]}, "KillTimeout": 60000000000, "Resources": {"CPU": 200}`))
	next.Groups = append(next.Groups, old.Groups[1])
	next.Version, next.ModifyIndex = 1, 20

	must.Eq(t, `
Edited job shop
  Edited Priority: "50" => "60"
  Added Constraint
    Added LTarget: "" => "${meta.n}"
    Added Operand: "" => "<"
    Added RTarget: "" => "9"
  None group db
  Edited group web
    Edited Count: "1" => "3"
    Edited Network
      Edited Dynamic Port
        Edited To: "0" => "80"
    Edited task main
      Deleted Env[DEBUG]: "" => ""
      Edited Env[RELEASE]: "one" => "two"
      Edited KillTimeout: "5s" => "1m0s"
      Edited Config
        Added args[1]: "" => "2"
      Edited Resources
        Edited CPU: "100" => "200"`, outline(Diff(old, next)))
}

func TestDiffOfANewJobAddsEverything(t *testing.T) {
	text := outline(Diff(nil, accept(t, jobText("", "", ""))))
	for line := range strings.Lines(strings.TrimSpace(text)) {
		must.StrHasPrefix(t, "Added ", strings.TrimSpace(line))
	}
	must.StrContains(t, text, `Added Driver: "" => "raw_exec"`)
	must.StrNotContains(t, text, "Index")
}

func TestDiffOfEqualJobsIsNone(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		j := drawJob(t)
		diff := Diff(j, j.Copy())
		must.Eq(t, diffNone, diff.Type)
		must.Len(t, len(j.Groups), diff.TaskGroups)
	})
}

func TestAnnotate(t *testing.T) {
	old := withGroup(withGroup(accept(t, jobText("", "", "")), "gone"), "tuned")
	next := withGroup(withGroup(accept(t, jobText("", `"Count": 2`, `"User": "app"`)), "new"), "tuned")
	next.Group("tuned").Count = 1
	diff := Diff(old, next)
	Annotate(diff, map[string]structs.GroupChanges{
		"gone": {Stop: 1}, "new": {Place: 2}, "tuned": {InPlace: 1, Migrate: 2, Ignore: 3}, "web": {Place: 1, Destructive: 1},
	})
	must.Eq(t, []string{
		"gone map[destroy:1] count [forces destroy] task [forces destroy]",
		"new map[create:2] count [forces create] task [forces create]",
		"tuned map[ignore:3 in-place update:1 migrate:2] count [] task [forces in-place update]",
		"web map[create:1 create/destroy update:1] count [forces create] task [forces create/destroy update]",
	}, convert.List(diff.TaskGroups, func(g *api.TaskGroupDiff) string {
		var count []string
		for _, field := range g.Fields {
			count = append(count, field.Annotations...)
		}
		return fmt.Sprint(g.Name, " ", g.Updates, " count ", count, " task ", g.Tasks[0].Annotations)
	}))
}
