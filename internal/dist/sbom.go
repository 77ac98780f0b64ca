package dist

import (
	"context"
	"debug/buildinfo"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"runtime/debug"
	"slices"
	"strings"
)

const sbomFile = "sbom.cdx.json"

// bom is a CycloneDX 1.6 document. It has no time and no serial number, which would differ from build to build.
type bom struct {
	Format      string `json:"bomFormat"`
	SpecVersion string `json:"specVersion"`
	Version     int    `json:"version"`
	Metadata    struct {
		Component component `json:"component"`
	} `json:"metadata"`
	Components   []component  `json:"components"`
	Dependencies []dependency `json:"dependencies"`
}

type component struct {
	Ref     string `json:"bom-ref"`
	Type    string `json:"type"`
	Name    string `json:"name"`
	Version string `json:"version"`
	PURL    string `json:"purl,omitempty"`
	Hashes  []hash `json:"hashes,omitempty"`
}

type hash struct {
	Algorithm string `json:"alg"`
	Content   string `json:"content"`
}

type dependency struct {
	Ref       string   `json:"ref"`
	DependsOn []string `json:"dependsOn"`
}

// writeSBOM lists every program of the release, and the modules that the linker recorded in it.
func (b *builder) writeSBOM(context.Context) error {
	document := bom{Format: "CycloneDX", SpecVersion: "1.6", Version: 1}
	document.Metadata.Component = component{Ref: "release", Type: "application", Name: "omnebula", Version: b.Version}
	whole := dependency{Ref: document.Metadata.Component.Ref}
	libraries := map[string]component{}
	for _, compiled := range b.compiled {
		program, modules, err := b.describe(compiled)
		if err != nil {
			return fmt.Errorf("describing %s for the SBOM: %w", compiled.name, err)
		}
		uses := dependency{Ref: program.Ref}
		for _, m := range modules {
			libraries[m.Ref] = m
			uses.DependsOn = append(uses.DependsOn, m.Ref)
		}
		whole.DependsOn = append(whole.DependsOn, program.Ref)
		document.Components = append(document.Components, program)
		document.Dependencies = append(document.Dependencies, uses)
	}
	document.Dependencies = append(document.Dependencies, whole)
	for _, ref := range slices.Sorted(maps.Keys(libraries)) {
		document.Components = append(document.Components, libraries[ref])
	}
	data, err := json.MarshalIndent(document, "", "  ")
	if err != nil {
		return err
	}
	data = append(data, '\n')
	return errors.Join(b.write(data, sbomFile), b.write(data, AssetsDir, sbomFile))
}

func (b *builder) describe(compiled binary) (program component, modules []component, err error) {
	info, err := buildinfo.ReadFile(compiled.path)
	if err != nil {
		return component{}, nil, err
	}
	sum, err := checksum(compiled.path)
	if info.Main.Path == module {
		info.Main.Version = b.Version
	}
	modules = []component{library(&debug.Module{Path: "stdlib", Version: strings.TrimPrefix(info.GoVersion, "go")}), library(&info.Main)}
	for _, m := range info.Deps {
		modules = append(modules, library(m))
	}
	return component{
		Ref: compiled.platform.String() + "/" + string(compiled.name), Type: "application",
		Name: string(compiled.name), Version: info.Main.Version, Hashes: []hash{{"SHA-256", sum}},
	}, modules, err
}

func library(m *debug.Module) component {
	if m.Replace != nil {
		m = m.Replace
	}
	purl := "pkg:golang/" + m.Path + "@" + strings.ReplaceAll(m.Version, "+", "%2B")
	return component{Ref: purl, Type: "library", Name: m.Path, Version: m.Version, PURL: purl}
}
