package docker

import (
	"bytes"
	"debug/elf"
	"fmt"
	"io"
	"os"
	"strings"
	"testing"

	"github.com/moby/moby/api/types/network"
	"github.com/moby/moby/client"
	"github.com/shoenig/test/must"

	"github.com/drover-sched/drover/agent/driver"
	"github.com/drover-sched/drover/structs"
)

const serve = "echo hello > /tmp/index.html; exec httpd -f -p 8080 -h /tmp"

func (r *rig) awaitHello(address string) {
	r.t.Helper()
	eventually(r.t, func() bool {
		response, err := r.engine.HTTPClient().Get("http://" + address)
		if err != nil {
			return false
		}
		defer response.Body.Close()
		body, _ := io.ReadAll(response.Body)
		return string(body) == "hello\n"
	})
}

func TestMappedPorts(t *testing.T) {
	r := newRig(t, Config{})
	task := r.task("echo $NOMAD_PORT_old_style; "+serve, `ports = ["http"]`, `port_map { old-style = 8080 }`)
	task.Ports = []structs.PortClaim{
		{Label: "http", IP: "127.0.0.1", Port: 21001, To: 8080},
		{Label: "old-style", IP: "127.0.0.2", Port: 21002},
		{Label: "other", IP: "127.0.0.1", Port: 21003},
	}
	r.start(task)
	r.awaitHello("127.0.0.1:21001")
	r.awaitHello("127.0.0.2:21002")
	r.awaitOutput(task, "8080")
	bindings := r.inspect(task).NetworkSettings.Ports
	must.MapLen(t, 2, bindings)
	must.Len(t, 2, bindings[network.MustParsePort("8080/udp")])

	r.reopen()
	ip, ports := r.attach(task).Address()
	must.Eq(t, map[string]int{"http": 8080, "old-style": 8080}, ports)
	r.awaitHello(ip + ":8080")

	rival := r.task("true", `ports = ["http"]`)
	rival.Ports = task.Ports
	must.True(t, driver.IsTransient(r.refusal(rival)))
	rival.Config = r.task("true", `ports = ["htpp"]`).Config
	must.ErrorContains(t, r.refusal(rival), `no port "htpp" (did you mean "http"?)`)
}

func TestAGroupSharesOneNetwork(t *testing.T) {
	r := newRig(t, Config{})
	spec := driver.NetworkSpec{
		NodeID: r.id, AllocID: r.id, Mode: "bridge", Hostname: "group",
		DNS:   &structs.DNS{Servers: []string{"192.0.2.1"}, Searches: []string{"group.test"}},
		Ports: []structs.PortClaim{{Label: "http", IP: "127.0.0.1", Port: 21011, To: 8080}},
	}
	shared, err := r.OpenNetwork(t.Context(), spec)
	must.NoError(t, err)
	again, err := r.OpenNetwork(t.Context(), spec)
	must.NoError(t, err)
	must.Eq(t, shared, again)
	member := func(script string, config ...string) driver.Task {
		task := r.task(script, config...)
		task.Network, task.Ports, task.DNS = &shared, spec.Ports, spec.DNS
		return task
	}

	server := r.start(member(serve, `ports = ["http"]`))
	r.awaitHello("127.0.0.1:21011")
	r.awaitHello(shared.IP + ":8080")
	namespace, err := os.Readlink(shared.Namespace)
	must.NoError(t, err)
	output := r.run(member("readlink /proc/self/ns/net; hostname; wget -qO- localhost:8080; cat /etc/resolv.conf; tail -n 1 /etc/hosts",
		`dns_servers = ["192.0.2.2"]`, `extra_hosts = ["db:192.0.2.3"]`))
	must.Eq(t, strings.Fields(namespace+" group hello search group.test nameserver 192.0.2.2 192.0.2.3 db"), strings.Fields(output))
	must.ErrorContains(t, r.refusal(member("true", `hostname = "mine"`)), "set hostname in the group's network block")
	must.ErrorContains(t, r.refusal(member("true", `port_map { http = 1 }`)), "set to = 1")

	// As a restart of the engine would, stop everything.
	must.NoError(t, server.Remove(t.Context()))
	_, err = r.engine.Client.ContainerStop(t.Context(), shared.ID, client.ContainerStopOptions{})
	must.NoError(t, err)
	r.start(member(serve))
	r.awaitHello("127.0.0.1:21011")

	for range 2 {
		must.NoError(t, r.CloseNetwork(t.Context(), r.id, r.id))
	}
	_, err = r.engine.Dial(t.Context(), "tcp", "127.0.0.1:21011")
	must.ErrorContains(t, err, "refused")
}

func TestPodmanTasksShareANetwork(t *testing.T) {
	r := newRig(t, Config{})
	r.name = PodmanName
	server := r.task(serve, `network_mode = "none"`)
	joiner := r.task("until wget -qO- localhost:8080; do usleep 10000; done; pwd; grep -c ' /scratch ' /proc/mounts",
		fmt.Sprintf("network_mode = %q", "task:"+server.Task), `working_dir = "/tmp"`, `tmpfs = ["/scratch"]`)
	must.True(t, driver.IsTransient(r.refusal(joiner)))
	r.start(server)
	must.Eq(t, "hello\n/tmp\n1\n", r.run(joiner))
}

func TestPauseProgramsAreExecutables(t *testing.T) {
	for _, program := range pausePrograms {
		file, err := elf.NewFile(bytes.NewReader(program.executable()))
		must.NoError(t, err)
		must.Eq(t, program.machine, file.Machine)
		mapped, err := io.ReadAll(file.Progs[0].Open())
		must.NoError(t, err)
		must.Eq(t, program.code, mapped[file.Entry-file.Progs[0].Vaddr:])
	}
}
