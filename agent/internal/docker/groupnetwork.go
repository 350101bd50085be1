package docker

import (
	"context"
	"fmt"

	"github.com/containerd/errdefs"
	"github.com/moby/moby/api/types/container"
	"github.com/moby/moby/client"

	"github.com/drover-sched/drover/agent/driver"
	"github.com/drover-sched/drover/internal/backoff"
)

// OpenNetwork implements [driver.Networker]. The network belongs to a container
// that only waits, so that it lasts while the tasks come and go. If that has
// stopped it is started again, and then has a new Namespace, and maybe a new IP.
func (d *Driver) OpenNetwork(ctx context.Context, spec driver.NetworkSpec) (driver.Network, error) {
	e, err := d.connect(ctx)
	if err != nil {
		return driver.Network{}, err
	}
	run := driver.Run{NodeID: spec.NodeID, AllocID: spec.AllocID}
	name := containerName(run)
	holder, err := e.ensureRunning(ctx, name)
	if errdefs.IsNotFound(err) {
		if err := d.createHolder(ctx, e, run, spec); err != nil {
			return driver.Network{}, err
		}
		if holder, err = e.ensureRunning(ctx, name); err != nil && !isUnreachable(err) {
			_ = e.remove(ctx, name) // or else CloseNetwork will
		}
	}
	if err != nil {
		return driver.Network{}, startFailure("open the group's network", err)
	}
	ip, _ := addressOf(holder)
	return driver.Network{Driver: d.name, ID: name, IP: ip, Namespace: fmt.Sprintf("/proc/%d/ns/net", holder.State.Pid)}, nil
}

// CloseNetwork implements [driver.Networker].
func (d *Driver) CloseNetwork(ctx context.Context, nodeID, allocID string) error {
	return d.Destroy(ctx, driver.Run{NodeID: nodeID, AllocID: allocID})
}

func (d *Driver) createHolder(ctx context.Context, e *engine, run driver.Run, spec driver.NetworkSpec) error {
	config := &container.Config{Hostname: spec.Hostname, Labels: d.runLabels(run), StopSignal: "SIGKILL"}
	host := &container.HostConfig{
		NetworkMode: container.NetworkMode(spec.Mode),
		CapDrop:     []string{allCapabilities},
		SecurityOpt: []string{"no-new-privileges"},
		LogConfig:   container.LogConfig{Type: "none"},
	}
	var err error
	switch spec.Mode {
	case "bridge":
		err = publish(spec.Ports, config, host)
	case "none":
	default:
		err = fmt.Errorf(`the network mode %q is not supported; use "bridge", "host" or "none"`, spec.Mode)
	}
	if err == nil && spec.DNS != nil {
		err = setDNS(host, *spec.DNS)
	}
	if err == nil {
		config.Image, err = d.pauseImage(ctx, e)
	}
	if err != nil {
		return err
	}
	ctx, cancel := backoff.WithGrace(ctx)
	defer cancel()
	_, err = e.ContainerCreate(ctx, client.ContainerCreateOptions{Name: containerName(run), Config: config, HostConfig: host})
	if err != nil && !errdefs.IsConflict(err) { // another call has just made it
		return failure("create the group's network", err)
	}
	return nil
}

func (e *engine) ensureRunning(ctx context.Context, name string) (container.InspectResponse, error) {
	found, err := e.inspect(ctx, name)
	if err != nil || found.State.Running {
		return found, err
	}
	if _, err := e.ContainerStart(ctx, name, client.ContainerStartOptions{}); err != nil {
		return found, err
	}
	if found, err = e.inspect(ctx, name); err == nil && !found.State.Running {
		err = fmt.Errorf("its container, of image %s, exited with code %d", found.Config.Image, found.State.ExitCode)
	}
	return found, err
}
