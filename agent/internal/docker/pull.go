package docker

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"sync"
	"time"

	"github.com/docker/go-units"
	"github.com/moby/moby/api/pkg/authconfig"
	"github.com/moby/moby/api/types/jsonstream"
	"github.com/moby/moby/api/types/registry"
	"github.com/moby/moby/client"
)

// progressInterval is long, as a task keeps only its latest events.
const progressInterval = 30 * time.Second

// pulls holds the downloads under way, so that tasks can share them.
type pulls struct {
	mu     sync.Mutex
	active map[pullKey]*pull
}

// pullKey includes the login, so that no task's pull succeeds or fails by another's.
type pullKey struct {
	image imageName
	login registry.AuthConfig
}

// pull goes on for as long as any task waits for it.
type pull struct {
	cancel  context.CancelFunc
	waiters int // under pulls.mu
	done    chan struct{}
	err     error // set before done is closed

	mu     sync.Mutex
	layers map[string]layerProgress
}

type layerProgress struct {
	bytes    int64
	complete bool
}

func (d *Driver) pull(ctx context.Context, e *engine, key pullKey, note func(string)) error {
	p := d.pulls.join(d.ctx, e, key)
	defer d.pulls.leave(key, p)
	for tick := time.Tick(progressInterval); ; {
		select {
		case <-p.done:
			return p.err
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-tick:
			note(fmt.Sprintf("Downloading image %s: %s", key.image, p.progress()))
		}
	}
}

func (ps *pulls) join(ctx context.Context, e *engine, key pullKey) *pull {
	ps.mu.Lock()
	defer ps.mu.Unlock()
	p := ps.active[key]
	if p == nil {
		ctx, cancel := context.WithCancel(ctx)
		p = &pull{cancel: cancel, done: make(chan struct{}), layers: map[string]layerProgress{}}
		if ps.active == nil {
			ps.active = map[pullKey]*pull{}
		}
		ps.active[key] = p
		go func() {
			defer close(p.done)
			p.err = p.run(ctx, e, key)
		}()
	}
	p.waiters++
	return p
}

func (ps *pulls) leave(key pullKey, p *pull) {
	ps.mu.Lock()
	defer ps.mu.Unlock()
	if p.waiters--; p.waiters == 0 {
		p.cancel()
		delete(ps.active, key)
	}
}

func (p *pull) run(ctx context.Context, e *engine, key pullKey) error {
	login, err := authconfig.Encode(key.login)
	if err != nil {
		return err
	}
	progress, err := e.ImagePull(ctx, string(key.image), client.ImagePullOptions{RegistryAuth: login})
	if err != nil {
		return err
	}
	return follow(progress, p.observe)
}

func (p *pull) observe(message jsonstream.Message) {
	p.mu.Lock()
	defer p.mu.Unlock()
	layer := p.layers[message.ID]
	switch message.Status {
	case "Pulling fs layer":
	case "Downloading":
		if message.Progress != nil {
			layer.bytes = message.Progress.Current
		}
	case "Pull complete", "Already exists":
		layer.complete = true
	default:
		return
	}
	p.layers[message.ID] = layer
}

func (p *pull) progress() string {
	p.mu.Lock()
	defer p.mu.Unlock()
	var bytes, complete int64
	for _, layer := range p.layers {
		bytes += layer.bytes
		if layer.complete {
			complete++
		}
	}
	return fmt.Sprintf("%d of %d layers done, %s received", complete, len(p.layers), units.BytesSize(float64(bytes)))
}

// follow reads the engine's account of a long call to its end, and returns the
// failure that it may hold. observe may be nil.
func follow(progress io.ReadCloser, observe func(jsonstream.Message)) error {
	defer progress.Close()
	for messages := json.NewDecoder(progress); ; {
		var message jsonstream.Message
		switch err := messages.Decode(&message); {
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return err
		case message.Error != nil:
			return errors.New(message.Error.Message)
		case observe != nil:
			observe(message)
		}
	}
}
