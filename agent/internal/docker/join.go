package docker

import (
	"archive/tar"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/containerd/errdefs"
	"github.com/moby/moby/api/types/container"
	"github.com/moby/moby/client"

	"github.com/drover-sched/drover/agent/driver"
	"github.com/drover-sched/drover/structs"
)

// joinGroup puts the task in its group's network, which has the ports mapped already.
func (s *spec) joinGroup(ctx context.Context) error {
	if by := s.task.Network.Driver; by != Name && by != PodmanName {
		return fmt.Errorf("a container cannot join a network of the %s driver", by)
	}
	for _, claim := range s.task.Ports {
		if port, ok := s.config.PortMap[claim.Label]; ok && int(port) != innerPort(claim) {
			return fmt.Errorf("port_map: the group maps its own ports; set to = %d in its port %q", port, claim.Label)
		}
	}
	// A restart of the engine stops the holder, along with the tasks.
	holder, err := s.engine.ensureRunning(ctx, s.task.Network.ID)
	if err != nil {
		return failure("join the group's network", err)
	}
	return s.join(ctx, holder)
}

// joinTask shares the network of another of the allocation's tasks.
func (s *spec) joinTask(ctx context.Context, task string) error {
	filters := client.Filters{}.Add("label", labelNode+"="+s.task.NodeID, labelAlloc+"="+s.task.AllocID, labelTask+"="+task)
	running, err := s.engine.ContainerList(ctx, client.ContainerListOptions{Filters: filters})
	if err != nil {
		return failure("find the task of network_mode", err)
	}
	if len(running.Items) == 0 {
		return driver.Transient(fmt.Errorf("network_mode: no task %q is running", task))
	}
	return s.joinContainer(ctx, running.Items[0].ID)
}

func (s *spec) joinContainer(ctx context.Context, name string) error {
	holder, err := s.engine.inspect(ctx, name)
	if errdefs.IsNotFound(err) || err == nil && !holder.State.Running { // it may be a task that is still starting
		return driver.Transient(fmt.Errorf("network_mode: no container %q is running", name))
	}
	if err != nil {
		return failure("find the container of network_mode", err)
	}
	return s.join(ctx, holder)
}

// join shares the holder's network. The engine then refuses extra hosts and
// resolver settings, so the task is given amended copies of the holder's files.
func (s *spec) join(ctx context.Context, holder container.InspectResponse) error {
	c := s.config
	s.host.NetworkMode = container.NetworkMode("container:" + holder.ID)
	switch {
	case c.Hostname != "" && c.Hostname != holder.Config.Hostname:
		return errors.New("hostname: a shared network has one name; set hostname in the group's network block")
	case c.describesEndpoint() || c.AdvertiseIPv6:
		return errors.New("network_aliases, ipv4_address, ipv6_address, mac_address and advertise_ipv6_address cannot be set in a shared network")
	}
	if len(c.ExtraHosts) > 0 {
		_, gateway := addressOf(holder)
		if err := s.amend(ctx, holder.ID, "/etc/hosts", func(text string) string { return withHosts(text, c.ExtraHosts, gateway) }); err != nil {
			return err
		}
	}
	if dns := c.dnsOver(nil); len(dns.Servers)+len(dns.Searches)+len(dns.Options) > 0 {
		return s.amend(ctx, holder.ID, "/etc/resolv.conf", func(text string) string { return withDNS(text, dns) })
	}
	return nil
}

func (s *spec) amend(ctx context.Context, holder, file string, change func(string) string) error {
	text, err := s.engine.readFile(ctx, holder, file)
	if err != nil {
		return failure("read the shared network's "+file, err)
	}
	own := filepath.Join(s.task.StateDir, path.Base(file))
	if err := errors.Join(os.WriteFile(own, []byte(change(text)), 0o644), os.Chmod(own, 0o644)); err != nil {
		return err
	}
	return s.bindUnlessTaken(own, file)
}

func (e *engine) readFile(ctx context.Context, id, file string) (string, error) {
	copied, err := e.CopyFromContainer(ctx, id, client.CopyFromContainerOptions{SourcePath: file})
	if err != nil {
		return "", err
	}
	defer copied.Content.Close()
	archive := tar.NewReader(copied.Content)
	if _, err := archive.Next(); err != nil {
		return "", err
	}
	text, err := io.ReadAll(io.LimitReader(archive, megabyte))
	return string(text), err
}

func withHosts(text string, entries []hostEntry, gateway string) string {
	lines := []string{strings.TrimRight(text, "\n")}
	for _, entry := range entries {
		lines = append(lines, strings.Replace(entry.ip, hostGateway, gateway, 1)+"\t"+entry.names)
	}
	return strings.Join(lines, "\n") + "\n"
}

func withDNS(text string, dns structs.DNS) string {
	lines := strings.Split(strings.TrimRight(text, "\n"), "\n")
	replace := func(keyword string, values []string, separator string) {
		if len(values) > 0 {
			lines = slices.DeleteFunc(lines, func(line string) bool { return strings.HasPrefix(line, keyword) })
			lines = append(lines, keyword+" "+strings.Join(values, separator))
		}
	}
	replace("nameserver", dns.Servers, "\nnameserver ")
	replace("search", dns.Searches, " ")
	replace("options", dns.Options, " ")
	return strings.Join(lines, "\n") + "\n"
}
