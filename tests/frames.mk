# Frames: scripted inputs, images, the window under Xvfb, and the samples that draw pictures.

.PHONY: test-frames gallery

test: test-frames

test-frames: $(BUILD)/gpuc
	$(NUMPY_PYTHON) tests/frames.py $<

# The pictures of docs/frames.md. Two are drawn large and scaled down, which smooths their edges.
gallery: $(BUILD)/gpuc
	$< run samples/life.mi --frames 400 --image $(BUILD)/life.png
	$< run samples/explorer.mi -D W=1920 -D H=1080 --input docs/gallery/explorer.csv \
	    --image $(BUILD)/explorer.png
	$< run samples/raymarch.mi -D W=1920 -D H=1080 --image $(BUILD)/raymarch.png
	$< run samples/fluid.mi --frames 200 --image $(BUILD)/fluid.png
	convert $(BUILD)/life.png -scale 640x360 -strip +dither -colors 64 docs/gallery/life.png
	for name in explorer raymarch fluid; do \
	    convert $(BUILD)/$$name.png -resize 640x360 -strip -sampling-factor 1x1 -quality 85 \
	        docs/gallery/$$name.jpg || exit; \
	done
