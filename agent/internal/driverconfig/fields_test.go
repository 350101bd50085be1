package driverconfig

import (
	"encoding/json"
	"net/netip"
	"testing"

	"github.com/shoenig/test/must"

	"github.com/drover-sched/drover/structs"
)

type sample struct {
	Name   string            `key:"name,required"`
	Count  int8              `key:"count"`
	On     *bool             `key:"on"`
	IPs    []netip.Addr      `key:"ips"`
	Labels map[string]string `key:"labels"`
	Login  part              `key:"login"`
	Parts  []part            `key:"part"`
	Old    struct{}          `key:"old" refuse:"use name"`
}

type part struct {
	User string `key:"user,required"`
}

func messages(problems []structs.Problem) (all []string) {
	for _, problem := range problems {
		all = append(all, problem.String())
	}
	return all
}

func TestFillReadsEverySpelling(t *testing.T) {
	want := sample{
		Name: "7", Count: 3, On: new(true), Labels: map[string]string{"a": "1", "b": "true"},
		Login: part{"u"}, Parts: []part{{"p"}},
	}
	for _, config := range []string{
		`{"name":"7","count":3,"on":true,"labels":{"a":"1","b":"true"},"login":{"user":"u"},"part":{"user":"p"},"ips":null}`,
		`{"name":7,"count":"3","on":"true","labels":[{"a":1},{"b":true,"c":null}],"login":[{"user":"u"}],"part":[{"user":"p"}]}`,
	} {
		var got sample
		must.SliceEmpty(t, Fill(json.RawMessage(config), &got))
		must.Eq(t, want, got)
	}
}

func TestFillNamesEveryFault(t *testing.T) {
	config := `{"namee":"x","count":300,"on":"maybe","ips":"::1","old":1,
		"labels":[{"a":[1]},{"b":1},{"b":2}],"login":"me","part":[{"usr":"p"},null]}`
	must.Eq(t, []string{
		`count: must be a whole number`,
		`ips: must be a list`,
		`labels > b: is given twice`,
		`labels > a: must be a single value, not a list or a block`,
		`login: must be a block of keys and values`,
		`namee: unknown key (did you mean "name"?)`,
		`old: is not supported: use name`,
		`on: must be true or false`,
		`part > usr: unknown key (did you mean "user"?)`,
		`part > user: is required`,
		`part: may not hold null`,
		`name: is required`,
	}, messages(Fill(json.RawMessage(config), new(sample))))
}

func TestFillEarlyWaitsForInterpolation(t *testing.T) {
	config := json.RawMessage(`{"name":"${a}","count":"${b}","on":"${c}","ips":["${d}"]}`)
	var got sample
	must.SliceEmpty(t, FillEarly(config, &got))
	must.Eq(t, "${a}", got.Name)
	must.Len(t, 3, Fill(config, &got))
}

func TestAnOuterKeyHidesAnEmbeddedOne(t *testing.T) {
	var got struct {
		sample
		Names []string `key:"name"`
	}
	must.SliceEmpty(t, Fill(json.RawMessage(`{"name":["a"],"count":1}`), &got))
	must.Eq(t, []string{"a"}, got.Names)
	must.Eq(t, 1, got.Count)
}
