// Package charttest packages Helm charts and serves them from HTTP and OCI repositories on loopback.
package charttest

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"fmt"
	"maps"
	"slices"
)

// T is what this package needs of testing.T and of GinkgoT().
type T interface {
	Helper()
	Fatalf(format string, args ...any)
	Cleanup(func())
}

// Chart is the source of a chart.
type Chart struct {
	Name, Version string
	// Files maps paths such as "templates/a.yaml" to their content. Chart.yaml is added unless it is there.
	Files map[string]string
}

// ConfigMapChart makes one ConfigMap, named like the release. Its key "version" holds the chart's version, and
// "values" all values as JSON.
func ConfigMapChart(name, version string) Chart {
	return Chart{Name: name, Version: version, Files: map[string]string{"templates/configmap.yaml": `apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ .Release.Name }}
data:
  version: {{ .Chart.Version | quote }}
  values: {{ toJson .Values | quote }}
`}}
}

// With returns a copy of the chart that has one more file.
func (c Chart) With(path, content string) Chart {
	files := map[string]string{}
	maps.Copy(files, c.Files)
	files[path] = content
	c.Files = files
	return c
}

// Package returns the chart's archive.
func (c Chart) Package(t T) []byte {
	t.Helper()
	if _, found := c.Files["Chart.yaml"]; !found {
		c = c.With("Chart.yaml", fmt.Sprintf("apiVersion: v2\nname: %s\nversion: %s\n", c.Name, c.Version))
	}
	var archive bytes.Buffer
	zipped, err := gzip.NewWriterLevel(&archive, gzip.BestSpeed)
	must(t, err)
	entries := tar.NewWriter(zipped)
	for _, path := range slices.Sorted(maps.Keys(c.Files)) {
		must(t, entries.WriteHeader(&tar.Header{Name: c.Name + "/" + path, Mode: 0o644, Size: int64(len(c.Files[path]))}))
		_, err := entries.Write([]byte(c.Files[path]))
		must(t, err)
	}
	must(t, entries.Close())
	must(t, zipped.Close())
	return archive.Bytes()
}

func must(t T, err error) {
	t.Helper()
	if err != nil {
		t.Fatalf("charttest: %v", err)
	}
}
