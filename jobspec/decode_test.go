package jobspec

import (
	"testing"

	"github.com/shoenig/test/must"
)

const (
	groupPath  = "TaskGroups."
	taskPath   = groupPath + "Tasks."
	configPath = taskPath + "Config"
)

func TestBlocks(t *testing.T) {
	for name, c := range map[string]struct{ text, path, want string }{
		"label names the job": {`job web {}`, "", `{"ID":"web","Name":"web"}`},
		"id and name":         {inJob(`id = "i"`), "", `{"ID":"i","Name":"j"}`},
		"conversions":         {inJob("priority = \"60\"\ndatacenters = [1, true]\nregion = null"), "", `{"Datacenters":["1","true"],"ID":"j","Name":"j","Priority":60}`},
		"durations":           {inTask("kill_timeout = \"1m\"\nshutdown_delay = 5"), taskPath, `[{"KillTimeout":60000000000,"Name":"t","ShutdownDelay":5}]`},
		"lone tasks go first": {inJob("group \"g\" {}\ntask \"t\" {}"), groupPath, `[{"Name":"t","Tasks":[{"Name":"t"}]},{"Name":"g"}]`},
		"map as argument":     {inTask(`env = { "a.b" = 1 }`), taskPath + "Env", `{"a.b":"1"}`},
		"map as block":        {inGroup(`meta { a = true }`), groupPath + "Meta", `{"a":"true"}`},
		"map of lists":        {inTask("service {\ncheck {\nheader { A = [\"b\"] }\n}\n}"), taskPath + "Services.Checks.Header", `{"A":["b"]}`},
		"map of blocks":       {inGroup(`volume "v" { type = "host" }`), groupPath + "Volumes", `{"v":{"Name":"v","Type":"host"}}`},
		"periodic":            {inJob(`periodic { crons = ["@daily"] }`), "Periodic", `{"SpecType":"cron","Specs":["@daily"]}`},
		"template defaults":   {inTask(`template { perms = "600" }`), taskPath + "Templates", `[{"ChangeMode":"restart","Perms":"600","Splay":5000000000}]`},
		"group scaling":       {inGroup(`scaling { max = 3 }`), groupPath + "Scaling", `{"Max":3,"Type":"horizontal"}`},
		"task scaling":        {inTask(`scaling "mem" {}`), taskPath + "ScalingPolicies", `[{"Type":"vertical_mem"}]`},
		"ports": {
			inGroup("network {\nport \"a\" { static = 80 }\nport \"b\" { to = 81 }\n}"), groupPath + "Networks",
			`[{"DynamicPorts":[{"Label":"b","To":81}],"ReservedPorts":[{"Label":"a","Value":80}]}]`,
		},
		"default identity": {
			inTask("identity { name = \"a\" }\nidentity { env = true }"), taskPath,
			`[{"Identities":[{"Name":"a"}],"Identity":{"Env":true},"Name":"t"}]`,
		},
		"nearest vault": {
			inJob("vault { role = \"job\" }\ngroup \"g\" {\nvault { role = \"group\" }\ntask \"t\" {}\n}"), taskPath + "Vault",
			`{"ChangeMode":"restart","Env":true,"Role":"group"}`,
		},
		"all secrets": {
			inJob("secret \"a\" {}\ngroup \"g\" {\nsecret \"b\" {}\ntask \"t\" {\nsecret \"c\" {}\n}\n}"), taskPath + "Secrets",
			`[{"Name":"c"},{"Name":"b"},{"Name":"a"}]`,
		},
		"constraint shorthands": {
			inJob("constraint { value = 1 }\nconstraint { version = \">1\" }\nconstraint { distinct_hosts = false }\nconstraint { distinct_property = meta.rack }"),
			"Constraints",
			`[{"Operand":"=","RTarget":"1"},{"Operand":"version","RTarget":">1"},{"Operand":"distinct_hosts","RTarget":"false"},{"LTarget":"${meta.rack}","Operand":"distinct_property"}]`,
		},
		"affinity shorthand": {inJob(`affinity { set_contains_any = "a,b" }`), "Affinities", `[{"Operand":"set_contains_any","RTarget":"a,b"}]`},
		"config values":      {inConfig("a = [1.5, null, { b = 2 }]\nunset = null"), configPath, `{"a":[1.5,null,{"b":2}]}`},
		"config objects":     {inConfig("braces = { a = { b = 1 } }\ncomputed = merge({ a = 1 })"), configPath, `{"braces":[{"a":{"b":1}}],"computed":{"a":1}}`},
		"config blocks":      {inConfig("m { a = 1 }\nm \"x\" \"y\" { a = 2 }"), configPath, `{"m":[{"a":1},{"x":[{"y":[{"a":2}]}]}]}`},
		"dynamic keeps its place": {
			inJob("group \"a\" {}\ndynamic \"group\" {\nfor_each = { c = 2, b = 1 }\niterator = it\nlabels = [it.key]\ncontent { count = it.value }\n}\ngroup \"d\" {}"),
			groupPath, `[{"Name":"a"},{"Count":1,"Name":"b"},{"Count":2,"Name":"c"},{"Name":"d"}]`,
		},
		"dynamic in dynamic in config": {
			inConfig("dynamic \"a\" {\nfor_each = [1, 2]\ncontent {\ndynamic \"b\" {\nfor_each = [10]\ncontent { v = a.value + b.value }\n}\n}\n}"),
			configPath, `{"a":[{"b":[{"v":11}]},{"b":[{"v":12}]}]}`,
		},
	} {
		t.Run(name, func(t *testing.T) {
			must.Eq(t, c.want, written(t, parse(t, c.text, Options{}), c.path))
		})
	}
}

func TestExpressions(t *testing.T) {
	for expr, want := range map[string]string{
		`NOMAD_PORT_http`:                           `"${NOMAD_PORT_http}"`,
		`"${ attr.a-b }/${meta["c.d"]}"`:            `"${ attr.a-b }/${meta[\"c.d\"]}"`,
		`[{ a = NOMAD_DC }]`:                        `[{"a":"${NOMAD_DC}"}]`,
		`[for x in ["a"] : "${x}${y}"]`:             `["a${y}"]`,
		`"$${upper(x)}"`:                            `"${upper(x)}"`,
		"<<-E\n  %{ if true }${a}%{ endif }\n  E":   `"${a}\n"`,
		`[{ a = 1 }, { a = 2 }][*].a`:               `[1,2]`,
		`try(jsondecode("{"), "fallback")`:          `"fallback"`,
		`convert(["2", "1"], set(number))`:          `[1,2]`,
		`[reverse([1, 2]), reverse("ab")]`:          `[[2,1],"ba"]`,
		`format("%s-%03d", "12e45678", "7")`:        `"12e45678-007"`,
		`regex_replace("a1b22", "([0-9]+)", "$1.")`: `"a1.b22."`,
		`yamldecode("a: &x [1]\nb: *x")`:            `{"a":[1],"b":[1]}`,
		`cidrhost("192.0.2.0/24", 5)`:               `"192.0.2.5"`,
	} {
		file := parse(t, inConfig("v = "+expr), Options{})
		must.Eq(t, want, written(t, file, configPath+".v"), must.Sprint(expr))
	}
}

func TestFaults(t *testing.T) {
	for text, want := range map[string]string{
		"name = 1\ncapability {}":             `f:1: the file has no job; add a block like job "example" { ... }`,
		"":                                    `f:1: the file has no job; add a block like job "example" { ... }`,
		"job a {}\njob b {}":                  `f:2: a file holds one job, and there is one on line 1`,
		"jobs a {}":                           `f:1: Unsupported block type: Blocks of type "jobs" are not expected here. Did you mean "job"?`,
		inJob("a = "):                         `f:2: Invalid expression: Expected the start of an expression, but found an invalid expression token.`,
		inJob("locals {}"):                    `f:2: job has no block "locals"; it belongs outside the job`,
		inJob(`datacenters = "a"`):            `f:2: datacenters must be a list in [ ], not "a"`,
		inJob(`datacenters = ["a", null]`):    `f:2: datacenters element 2 must be a string, not null`,
		inJob("group {}"):                     `f:2: group needs one label, its name: group "name" { ... }`,
		inJob("affinity { weight = 200 }"):    `f:2: weight is out of range: value must be a whole number, between -128 and 127`,
		inJob("type = uper(1)"):               `f:2: Call to unknown function: There is no function named "uper". Did you mean "upper"?`,
		inGroup("count = 1.5"):                `f:3: count must be a whole number, not 1.5`,
		inGroup("count {}"):                   `f:3: count is an argument; write it with "=": count = ...`,
		inGroup(`driver = "docker"`):          `f:3: group has no argument "driver"; it belongs in task or sidecar_task`,
		inGroup("scaling {}"):                 `f:3: scaling needs the argument "max"`,
		inTask("resource {}"):                 `f:4: task has no block "resource" (did you mean "resources"?)`,
		inTask("config = {}"):                 `f:4: config is a block; write it without "=": config { ... }`,
		inTask(`service "a" {}`):              `f:4: service takes no label; write service { ... }`,
		inTask("env = {}\nenv {}"):            `f:5: task takes one env block, and there is another on line 4; merge them`,
		inTask("env { a = [] }"):              `f:4: a must be a string, not a list`,
		inTask("env {\na {}\n}"):              `f:5: env holds only key = value pairs, not blocks`,
		inTask("lifecycle {}"):                `f:4: lifecycle needs the argument "hook"`,
		inTask(`kill_timeout = "1d"`):         `f:4: kill_timeout must be a duration like "30s", "5m" or "2h45m", not "1d"`,
		inTask(`scaling "disk" {}`):           `f:4: the label of a task's scaling block must be "cpu" or "mem"`,
		inConfig("a = 1 / 0"):                 `f:5: a must be a finite number; is there a division by zero?`,
		inConfig(`a = indent(-1, "a\nb")`):    `f:5: Error in function call: Call to function "indent" failed: an argument is out of range.`,
		inJob("priority = true\nregion = []"): "f:2: priority must be a whole number, not true\nf:3: region must be a string, not a list",

		inJob("dynamic \"spread\" {\nfor_each = zones\ncontent {}\n}"):               `f:3: for_each must be a list, a set or a map, not "${zones}"`,
		inJob("dynamic \"spread\" {\nfor_each = []\n}"):                              `f:2: a dynamic block needs exactly one content { ... } block`,
		inJob("dynamic \"spread\" {\nfor_each = [1, 2]\ncontent { weight = [] }\n}"): `f:4: weight must be a whole number, not a list`,
	} {
		must.Eq(t, want, refusal(t, text, Options{}))
	}
}
