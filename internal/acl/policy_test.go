package acl

import (
	"strings"
	"testing"

	"github.com/shoenig/test/must"

	"github.com/drover-sched/drover/internal/testutil"
	"github.com/drover-sched/drover/structs"
)

func callerWith(t *testing.T, rules ...string) *Caller {
	t.Helper()
	var grants []grant
	for _, text := range rules {
		policy, err := Parse(text)
		must.NoError(t, err)
		grants = append(grants, policy.grants...)
	}
	return &Caller{Bearer: structs.Bearer{Token: &structs.ACLToken{}}, rights: compile(grants)}
}

func TestEveryWayOfWritingAPolicyReadsAlike(t *testing.T) {
	const hcl = "namespace \"default\" {\npolicy = \"read\"\nvariables { path \"a/*\" { capabilities = [\"read\"] } }\n}\nnode { policy = \"write\" }"
	for _, other := range []string{
		"\uFEFF" + strings.ReplaceAll(hcl, "\n", "\r\n"),
		strings.Replace(hcl, `"default" `, "", 1),
		`{"namespace": {"default": {"policy": "read", "variables": {"path": {"a/*": {"capabilities": ["read"]}}}}}, "node": {"policy": "write"}}`,
		`{"namespace": [{"default": [{"policy": "read", "variables": [{"path": [{"a/*": [{"capabilities": ["read"]}]}]}]}]}], "node": [{"policy": "write"}]}`,
	} {
		want, got := callerWith(t, hcl).rights, callerWith(t, other).rights
		for _, name := range []string{"", "default", variableName("default", "a/b"), variableName("default", "b")} {
			for s := range scopeCount {
				must.Eq(t, want.on(s, name), got.on(s, name), must.Sprint(other))
			}
		}
		must.Eq(t, Read|List, got.on(variables, variableName("default", "a/b")))
	}
}

func TestBadRulesAreRefused(t *testing.T) {
	for rules, want := range map[string]string{
		``:                                        "there are none",
		`namespaces "a" { policy = "read" }`:      `line 1: namespaces: unknown block (did you mean "namespace"?)`,
		`namespace "a" { policy = "dney" }`:       `"dney" is not one of deny, read, scale, write`,
		`namespace "a" { polcy = "deny" }`:        "unknown key",
		`namespace "a" { policy = true }`:         "must be text",
		`namespace "a" { policy = "read" `:        "expected",
		`host_volume { policy = "read" }`:         "needs a name",
		`node {}`:                                 "empty",
		`node { capabilities = ["read"] }`:        "unknown key",
		`{"node": {"policy": "read"}} {"node":1}`: "after top-level value",
		`namespace "a" { variables { path "/a" { capabilities = ["read"] } } }`: "slash",
		strings.Repeat(" ", maxRulesBytes+1):                                    "limit",
	} {
		_, err := Parse(rules)
		must.ErrorIs(t, err, structs.ErrInvalid, must.Sprint(rules))
		must.ErrorContains(t, err, want)
	}
	inert, err := Parse("quota { policy = \"read\" }\nnamespace \"a\" { capabilities = [\"csi-mount-volume\"] }")
	must.NoError(t, err)
	must.SliceLen(t, 2, inert.Warnings)
}

func TestTheClosestPatternDecides(t *testing.T) {
	c := callerWith(t,
		`namespace "*" { policy = "read" variables { path "*" { capabilities = ["read"] } path "keys/*" { capabilities = ["deny"] } } }`,
		`namespace "prod*" { policy = "deny" } namespace "prod-*-web" { policy = "write" } namespace "prod" { policy = "scale" }`,
		`namespace "prod" { capabilities = ["read-logs"] } namespace "both" { policy = "write" }`,
		`namespace "both" { capabilities = ["deny"] }`)
	for namespace, want := range map[string]Capability{
		"dev": namespaceRead, "prod": ReadJobScaling | ScaleJob | ReadLogs, "prod-web": 0, "prod-eu-web": namespaceWrite, "both": 0,
	} {
		for one := ListJobs; one <= VolumeWrite; one <<= 1 {
			must.Eq(t, want&one != 0, c.May(namespace, one), must.Sprint(namespace, " ", namespaceWords.name(one)))
		}
	}
	must.True(t, c.MayOnVariable(structs.VariableKey{Namespace: "dev", Path: "a/b"}, List))
	must.False(t, c.MayOnVariable(structs.VariableKey{Namespace: "dev", Path: "keys/b"}, Read))
	must.False(t, c.MayOnVariable(structs.VariableKey{Namespace: "both", Path: "a/b"}, Read))
}

func TestAJobNeedsTheVolumesThatItAsksFor(t *testing.T) {
	c := callerWith(t, `namespace "default" { policy = "write" } host_volume "certs" { policy = "read" }`)
	submit := func(volume structs.Volume) error {
		return Submit(testutil.Job("web", 1, func(job *structs.Job) { job.Groups[0].Volumes = []structs.Volume{volume} }))(c, nil)
	}
	must.NoError(t, submit(structs.Volume{Source: "certs", ReadOnly: true}))
	must.EqError(t, submit(structs.Volume{Source: "certs"}), `Permission denied: the token lacks mount-readwrite on host volume "certs"`)
	must.ErrorIs(t, submit(structs.Volume{Source: "data", ReadOnly: true}), structs.ErrDenied)
}
