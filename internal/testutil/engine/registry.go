package engine

import (
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"fmt"
	"net/http"
	"path"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/shoenig/test/must"
)

const manifestType = "application/vnd.docker.distribution.manifest.v2+json"

// Registry serves images on an engine's loopback, which it trusts without TLS.
type Registry struct {
	Host string // its address and port, with which its images' names begin

	options RegistryOptions
	server  *http.Server
	mu      sync.Mutex
	content map[string][]byte // by "REPOSITORY/manifests/TAG" and by digest
}

// RegistryOptions may be left empty.
type RegistryOptions struct {
	Username, Password string              // if set, they are demanded
	OnRequest          func(*http.Request) // called before each answer, which it may hold up
}

// Registry starts an empty registry, which lasts until the test ends.
func (e *Engine) Registry(t testing.TB, options RegistryOptions) *Registry {
	t.Helper()
	listener := e.Listen(t, "127.0.0.1:0")
	r := &Registry{Host: listener.Addr().String(), options: options, content: map[string][]byte{}}
	r.server = &http.Server{Handler: http.HandlerFunc(r.serve)}
	go func() { _ = r.server.Serve(listener) }()
	t.Cleanup(r.Close)
	return r
}

// Close makes the registry unreachable.
func (r *Registry) Close() { r.server.Close() }

// Push publishes an image like [Busybox], whose environment has VERSION set to
// version, and returns its full name.
func (r *Registry) Push(t testing.TB, repository, tag, version string) string {
	t.Helper()
	layer, err := busyboxLayer()
	must.NoError(t, err)
	var packed bytes.Buffer
	packer, _ := gzip.NewWriterLevel(&packed, gzip.NoCompression)
	_, err = packer.Write(layer)
	must.NoError(t, err)
	must.NoError(t, packer.Close())

	name := r.Host + "/" + repository + ":" + tag
	// The name is in the config so that no two tests share an image's ID.
	config := fmt.Appendf(nil, `{"architecture":%q,"os":"linux","author":%q,
		"config":{"Env":[%q],"Cmd":["/bin/sh"]},"rootfs":{"type":"layers","diff_ids":[%q]}}`,
		runtime.GOARCH, name, "VERSION="+version, digest(layer))
	manifest := fmt.Appendf(nil, `{"schemaVersion":2,"mediaType":%q,
		"config":{"mediaType":"application/vnd.docker.container.image.v1+json","size":%d,"digest":%q},
		"layers":[{"mediaType":"application/vnd.docker.image.rootfs.diff.tar.gzip","size":%d,"digest":%q}]}`,
		manifestType, len(config), digest(config), packed.Len(), digest(packed.Bytes()))

	r.mu.Lock()
	defer r.mu.Unlock()
	r.content[repository+"/manifests/"+tag] = manifest
	for _, blob := range [][]byte{manifest, config, packed.Bytes()} {
		r.content[digest(blob)] = blob
	}
	return name
}

func digest(data []byte) string { return fmt.Sprintf("sha256:%x", sha256.Sum256(data)) }

func (r *Registry) serve(w http.ResponseWriter, request *http.Request) {
	if r.options.OnRequest != nil {
		r.options.OnRequest(request)
	}
	w.Header().Set("Docker-Distribution-API-Version", "registry/2.0")
	if user, password, _ := request.BasicAuth(); r.options.Username != "" && (user != r.options.Username || password != r.options.Password) {
		w.Header().Set("WWW-Authenticate", `Basic realm="test"`)
		refuse(w, http.StatusUnauthorized, "UNAUTHORIZED", "authentication required")
		return
	}
	key := strings.TrimPrefix(request.URL.Path, "/v2/")
	if key == "" {
		return
	}
	if strings.HasPrefix(path.Base(key), "sha256:") {
		key = path.Base(key)
	}
	r.mu.Lock()
	body, found := r.content[key]
	r.mu.Unlock()
	if !found {
		refuse(w, http.StatusNotFound, "MANIFEST_UNKNOWN", "manifest unknown")
		return
	}
	w.Header().Set("Content-Type", manifestType) // that of a blob is not looked at
	w.Header().Set("Content-Length", strconv.Itoa(len(body)))
	w.Header().Set("Docker-Content-Digest", digest(body))
	_, _ = w.Write(body)
}

func refuse(w http.ResponseWriter, status int, code, message string) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	fmt.Fprintf(w, `{"errors":[{"code":%q,"message":%q}]}`, code, message)
}
