package ui

import (
	"bytes"
	"embed"
	"html/template"
	"io/fs"
	"net/http"
	"path"
	"strings"
	"sync"
	"time"
)

// sendTimeout is how long a browser may take to accept a page, or a part of a stream.
const sendTimeout = 30 * time.Second

//go:embed templates
var templateFiles embed.FS

// pages holds a template for each file of templates/pages. They are parsed at the
// first visit, which most runs of the binary never have.
var pages = sync.OnceValue(func() map[string]*template.Template {
	shared := template.Must(template.New("").Funcs(templateFuncs).ParseFS(templateFiles, "templates/*.html"))
	files, _ := fs.Glob(templateFiles, "templates/pages/*.html") // The pattern is well formed.
	parsed := map[string]*template.Template{}
	for _, file := range files {
		parsed[strings.TrimSuffix(path.Base(file), ".html")] = template.Must(template.Must(shared.Clone()).ParseFS(templateFiles, file))
	}
	return parsed
})

// frame is what surrounds every page.
type frame struct {
	Title   string
	View    any // for the page's own template
	Nav     []navLink
	Account account
	Notice  notice
	Theme   theme
	Watch   string // the address of the page's stream of changes, if it has one
	Stale   bool
	Version string
}

type navLink struct {
	Label, Path string
	Key         string // its keyboard shortcut, after "g"
	Current     bool
}

var sections = []navLink{
	{Label: "Jobs", Path: jobsPath, Key: "j"},
	{Label: "Nodes", Path: nodesPath, Key: "n"},
	{Label: "Queue", Path: "/ui/queue", Key: "q"},
	{Label: "Maintenance", Path: windowsPath, Key: "m"},
	{Label: "Services", Path: servicesPath, Key: "s"},
	{Label: "Variables", Path: variablesPath, Key: "v"},
}

func (v *visit) nav() (links []navLink) {
	if v.Server == nil {
		return nil
	}
	here := v.r.URL.Path
	if strings.HasPrefix(here, allocationsPath) || strings.HasPrefix(here, deploymentsPath) {
		here = jobsPath
	}
	for _, link := range sections {
		link.Current = strings.HasPrefix(here, link.Path)
		links = append(links, link)
	}
	return links
}

// show answers with a page, unless a parameter that went into it was bad.
func (v *visit) show(page, title string, view any) error {
	if v.badQuery != nil {
		return v.badQuery
	}
	return v.render(http.StatusOK, page, title, view)
}

// render prints the whole page before it sends any, so that a failure never leaves half of one.
func (v *visit) render(status int, page, title string, view any) error {
	f := frame{
		Title: title, View: view, Nav: v.nav(), Account: v.account(), Notice: v.takeNotice(),
		Theme: v.theme(), Stale: v.stale, Version: v.Version,
	}
	// What is missing may return, as a service does between two instances.
	if v.route.watch != nil && v.st != nil && (status == http.StatusOK || status == http.StatusNotFound) {
		f.Watch = v.watchLink()
	}
	var out bytes.Buffer
	if err := pages()[page].ExecuteTemplate(&out, "layout", f); err != nil {
		return err
	}
	v.w.Header().Set("Content-Type", "text/html; charset=utf-8")
	v.w.WriteHeader(status)
	v.send(out.Bytes())
	return nil
}

// send writes at once, and reports whether the browser is still there.
func (v *visit) send(data []byte) bool {
	control := http.NewResponseController(v.w)
	_ = control.SetWriteDeadline(time.Now().Add(sendTimeout)) // A broken connection shows at the write.
	_, err := v.w.Write(data)
	sent := err == nil && control.Flush() == nil
	_ = control.SetWriteDeadline(time.Time{}) // Over HTTP/2 it would end a stream that is merely quiet.
	return sent
}

// redirect does not use [http.Redirect], which would clean the path of a job with an odd ID.
func (v *visit) redirect(to string) error {
	v.w.Header().Set("Location", to)
	v.w.WriteHeader(http.StatusSeeOther)
	return nil
}
