package chart

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"errors"
	"io"
	"path"
	"strings"

	helmchart "helm.sh/helm/v4/pkg/chart/v2"
	"helm.sh/helm/v4/pkg/chart/v2/loader"
)

// Archive is a packaged chart that is within the limits.
type Archive struct{ data []byte }

// Open checks a packaged chart.
func Open(data []byte) (*Archive, error) {
	if len(data) > maxArchiveBytes {
		return nil, tooLarge("the archive", maxArchiveBytes)
	}
	check := unpacking{bytes: maxUnpackedBytes, files: maxFiles, aliasBytes: maxAliasBytes}
	if err := check.archive("the archive", data, 0); err != nil {
		return nil, err
	}
	archive := &Archive{data}
	loaded, err := archive.Load()
	switch {
	case err != nil:
		return nil, refusal{err}
	case loaded.Metadata.APIVersion != helmchart.APIVersionV1 && loaded.Metadata.APIVersion != helmchart.APIVersionV2:
		return nil, refusef("its apiVersion is %q; v1 and v2 are supported", loaded.Metadata.APIVersion)
	case loaded.Metadata.Type == "library":
		return nil, refusef("it is a library chart, which cannot be installed")
	}
	return archive, checkDependencies(loaded)
}

// Load returns a copy of the chart for one use: Helm changes the charts that it is given.
func (a *Archive) Load() (*helmchart.Chart, error) {
	return loader.LoadArchive(bytes.NewReader(a.data))
}

func checkDependencies(c *helmchart.Chart) error {
	packaged := map[string]bool{}
	for _, subchart := range c.Dependencies() {
		packaged[subchart.Name()] = true
	}
	for _, dependency := range c.Metadata.Dependencies {
		if !packaged[dependency.Name] {
			return refusef("it was packaged without its dependency %s", dependency.Name)
		}
	}
	return nil
}

// unpacking is what is left of the limits. Helm has some too, but starts them afresh for each archive in an archive.
type unpacking struct {
	bytes             int64
	files, aliasBytes int
}

func (u *unpacking) archive(what string, data []byte, depth int) error {
	unzipped, err := gzip.NewReader(bytes.NewReader(data))
	if err != nil {
		return refusef("%s is not a gzipped tar file", what)
	}
	// Headers take room too, and the tar reader skips any number of extended ones unasked.
	stream := &io.LimitedReader{R: unzipped, N: u.bytes + 1}
	entries := tar.NewReader(stream)
	for {
		before := stream.N
		name, content, err := u.next(entries)
		// A sparse file is larger than what it takes from the stream.
		u.bytes -= max(before-stream.N, int64(len(content)))
		switch {
		case u.bytes < 0:
			return tooLarge("the unpacked chart", maxUnpackedBytes)
		case errors.Is(err, io.EOF):
			return nil
		case errors.As(err, new(refusal)):
			return err
		case err != nil:
			return refusef("%s is damaged: %w", what, err)
		}
		if err := u.file(name, content, depth); err != nil {
			return err
		}
	}
}

// next returns an entry, named as Helm names it: from the chart's folder.
func (u *unpacking) next(entries *tar.Reader) (name string, content []byte, err error) {
	header, err := entries.Next()
	if err != nil {
		return "", nil, err
	}
	if u.files--; u.files < 0 {
		return "", nil, refusef("the chart has more than the limit of %d files", maxFiles)
	}
	separator := "/"
	if strings.Contains(header.Name, `\`) {
		separator = `\`
	}
	_, name, _ = strings.Cut(header.Name, separator)
	name = path.Clean(strings.ReplaceAll(name, separator, "/"))
	content, err = readAtMost(entries, name, maxFileBytes)
	return name, content, err
}

func (u *unpacking) file(name string, content []byte, depth int) error {
	steps := strings.Split(name, "/")
	for len(steps) > 2 && steps[0] == "charts" {
		steps, depth = steps[2:], depth+1
	}
	if depth > maxSubchartDepth {
		return refusef("subcharts are nested deeper than the limit of %d levels", maxSubchartDepth)
	}
	if len(steps) == 2 && steps[0] == "charts" && path.Ext(name) == ".tgz" {
		return u.archive(name, bytes.TrimPrefix(content, []byte(byteOrderMark)), depth+1)
	}
	switch path.Join(steps...) {
	case "Chart.yaml", "Chart.lock", "requirements.yaml", "requirements.lock", "values.yaml":
		if len(content) > maxValuesBytes {
			return tooLarge(name, maxValuesBytes)
		}
		return checkYAML(name, content, &u.aliasBytes)
	case "values.schema.json":
		return checkJSON(name, bytes.TrimPrefix(content, []byte(byteOrderMark)))
	}
	return nil
}
