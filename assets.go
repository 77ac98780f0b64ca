// Package omnebula carries the files that a release is made from, so that the CLI needs no checkout.
package omnebula

import "embed"

// Assets holds config/, profiles/, templates/ and metadata.yaml.
//
//go:embed config profiles templates metadata.yaml
var Assets embed.FS

// Module holds go.mod and go.sum, which pin the upstream programs and manifests.
//
//go:embed go.mod go.sum
var Module embed.FS
