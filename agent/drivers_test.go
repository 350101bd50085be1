package agent_test

import (
	"encoding/json"
	"testing"

	"github.com/shoenig/test/must"

	"github.com/drover-sched/drover/agent"
	"github.com/drover-sched/drover/structs"
)

func TestCheckTasks(t *testing.T) {
	for _, c := range []struct {
		driver, config string
		want           []string
	}{
		{"raw_exec", `{"command": "${meta.bin}", "args": ["-p", 80, true], "work_dir": "local"}`, nil},
		{"raw-exec", `{}`, []string{`driver: drover's agent has no driver "raw-exec" (did you mean "raw_exec"?)`}},
		{"docker", `{"image": "x"}`, nil},
		{"podman", `{"imag": "x", "image": "x"}`, []string{`config > imag: unknown key (did you mean "image"?)`}},
		{"qemu", `{}`, []string{`driver: drover's agent has no driver "qemu" (known: docker, exec, podman, raw_exec)`}},
		{"raw_exec", ``, []string{`config > command: is required`}},
		{"raw_exec", `[]`, []string{`config: must be a block of keys and values`}},
		{"raw_exec", `{"comand": "x", "image": "y", "args": "-v"}`, []string{
			`config > comand: unknown key (did you mean "command"?)`,
			`config > image: unknown key (known: command, args, work_dir, oom_score_adj, denied_envvars)`,
			`config > command: is required`,
			`config > args: must be a list of strings`,
		}},
		{"raw_exec", `{"command": ["x"], "args": [{}]}`, []string{
			`config > command: must be a string`,
			`config > args: must be a list of strings`,
		}},
	} {
		task := &structs.Task{Name: "t", Driver: c.driver, Config: json.RawMessage(c.config)}
		problems := agent.CheckTasks(&structs.Job{Groups: []*structs.Group{nil, {Name: "g", Tasks: []*structs.Task{task, nil}}}})
		must.Len(t, len(c.want), problems)
		for i, want := range c.want {
			must.Eq(t, `group "g" > task "t" > `+want, problems[i].String())
		}
	}
}
