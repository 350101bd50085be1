package structs

import (
	"errors"
	"os"
	"strconv"
	"strings"
	"testing"

	"github.com/shoenig/test/must"
)

// smallJob returns a valid job, without its defaults.
func smallJob() *Job {
	return &Job{ID: "shop", Groups: []*Group{smallGroup("web")}}
}

func smallGroup(name string) *Group {
	return &Group{Name: name, Count: 1, Tasks: []*Task{{Name: "main", Driver: "raw_exec", Config: []byte(`{"command":"date"}`)}}}
}

func wideJob(groups int) *Job {
	j := &Job{ID: "shop", Constraints: []Constraint{{Attribute: "${attr.kernel.name}", Value: "linux"}}}
	for i := range groups {
		j.Groups = append(j.Groups, smallGroup("g"+strconv.Itoa(i)))
	}
	j.SetDefaults()
	return j
}

// edit changes a small job, its group or its task.
type edit = func(j *Job, g *Group, t *Task)

func editedJob(change edit) *Job {
	j := smallJob()
	change(j, j.Groups[0], j.Groups[0].Tasks[0])
	j.SetDefaults()
	return j
}

func problemsIn(t *testing.T, err error) []Problem {
	t.Helper()
	must.ErrorIs(t, err, ErrInvalid)
	refusal, ok := errors.AsType[*Error](err)
	must.True(t, ok)
	return refusal.Problems
}

// mustHaveOnly asserts that err has one problem, and that it contains want.
func mustHaveOnly(t *testing.T, err error, want string) {
	t.Helper()
	problems := problemsIn(t, err)
	must.Len(t, 1, problems, must.Sprint(err))
	must.StrContains(t, problems[0].String(), want)
}

// refusesEach asserts that each edit causes just the problem that is its key.
func refusesEach(t *testing.T, cases map[string]edit) {
	for want, change := range cases {
		t.Run(want, func(t *testing.T) { mustHaveOnly(t, editedJob(change).Validate(), want) })
	}
}

func TestValidateListsEveryProblemWithItsPlace(t *testing.T) {
	err := editedJob(func(j *Job, g *Group, task *Task) {
		j.Type = "servce"
		g.Constraints = []Constraint{{Attribute: "${meta.a}", Value: "1"}, {Attribute: "${meta.b}", Operator: "version", Value: "newest"}}
		task.Driver, task.Resources.MemoryMB = "", 1
	}).Validate()
	must.EqError(t, err, `job "shop" is invalid:
  * type: "servce" is not one of "service", "batch", "system", "sysbatch" (did you mean "service"?)
  * group "web" > constraint #2 > value: "newest" is not a version range such as ">= 1.2, < 2"
  * group "web" > task "main" > driver: missing task driver; give one such as "docker" or "raw_exec"
  * group "web" > task "main" > resources > memory: 1 is out of range; use 10 to 1073741824`)
}

func TestValidateBoundsItsAnswer(t *testing.T) {
	j := wideJob(2000)
	for _, g := range j.Groups {
		g.Tasks[0].Name = strings.Repeat("x", 1000)
	}
	err := j.Validate()
	problems := problemsIn(t, err)
	must.Len(t, 101, problems)
	must.Eq(t, "and 1900 more", problems[100].String())
	must.Less(t, 50_000, len(err.Error()))
}

func TestValidateRefusesNilRecords(t *testing.T) {
	for _, record := range []interface{ Validate() error }{
		(*Job)(nil), (*Node)(nil), (*AllocReport)(nil), (*Namespace)(nil), (*NodePool)(nil),
	} {
		must.ErrorIs(t, record.Validate(), ErrInvalid)
	}
}

func TestValidateAllocatesLittleForEachGroup(t *testing.T) {
	j := wideJob(2000)
	allocations := testing.AllocsPerRun(1, func() { must.NoError(t, j.Validate()) })
	must.Less(t, 2000.0, allocations)
}

func TestLimitsAreDocumented(t *testing.T) {
	page, err := os.ReadFile("../docs/limits.md")
	must.NoError(t, err)
	text := strings.ReplaceAll(string(page), ",", "")
	for _, limit := range []int{
		maxJobCount, maxTaskEvents, maxNameBytes, maxShortNameBytes, maxDescriptionBytes, maxGroups, maxTasks, maxListed,
		maxDatacenters, maxPorts, maxTargets, maxCPU, maxMemoryMB, maxDiskMB, maxCores, maxDevices, maxNodeEntries,
	} {
		must.StrContains(t, text, " "+strconv.Itoa(limit)+" ")
	}
	for _, limit := range []int{maxJobBytes, maxConfigBytes, maxNodeBytes, maxReportBytes} {
		must.StrContains(t, text, " "+strconv.Itoa(limit>>20)+" MiB")
	}
	for _, limit := range []int{maxMetaBytes, maxPatternBytes} {
		must.StrContains(t, text, " "+strconv.Itoa(limit>>10)+" KiB")
	}
}

func BenchmarkValidate(b *testing.B) {
	for _, groups := range []int{1, 200, 2000} {
		b.Run(strconv.Itoa(groups), func(b *testing.B) {
			j := wideJob(groups)
			b.ReportAllocs()
			for b.Loop() {
				if err := j.Validate(); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
