//go:build pins

package main

import (
	_ "github.com/ardanlabs/jinja"
	_ "github.com/dlclark/regexp2/v2"
	_ "github.com/edsrzf/mmap-go"
	_ "github.com/go-gota/gota/dataframe"
	_ "github.com/go-rod/rod"
	_ "github.com/go-zeromq/zmq4"
	_ "github.com/gofrs/flock"
	_ "github.com/janpfeifer/gonb/gonbui"
	_ "github.com/parquet-go/parquet-go"
	_ "github.com/schollz/progressbar/v3"
	_ "golang.org/x/sync/errgroup"
	_ "golang.org/x/sys/cpu"
	_ "golang.org/x/term"
	_ "golang.org/x/text/unicode/norm"
	_ "gonum.org/v1/gonum/optimize"
	_ "gonum.org/v1/plot/plotter"
	_ "gonum.org/v1/plot/vg/vgpdf"
)
