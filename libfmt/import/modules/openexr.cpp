/* The first part of an OpenEXR file, at its finest level. The picture is the display window. */
#include "import/module.h"
#include "import/modules/image_module.h"

#include <ImfChannelList.h>
#include <ImfFrameBuffer.h>
#include <ImfHeader.h>
#include <ImfIO.h>
#include <ImfInputFile.h>
#include <ImfRgbaFile.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <cstring>
#include <stdexcept>
#include <string>
#include <vector>

namespace
{

using texel = std::array<float, 4>;
using channel_names = std::array<std::string, 4>;

class memory_stream : public Imf::IStream
{
  public:
    explicit memory_stream(const module_image &given) : Imf::IStream("image"), image(given)
    {
    }

    bool read(char *out, int count) override
    {
        if (count < 0 || at > image.size_bytes || size_t(count) > image.size_bytes - at)
            throw std::runtime_error("it is truncated");
        std::copy_n(image.bytes + at, count, out);
        at += size_t(count);
        return at < image.size_bytes;
    }
    uint64_t tellg() override
    {
        return at;
    }
    void seekg(uint64_t place) override
    {
        at = place;
    }

  private:
    const module_image &image;
    uint64_t at = 0;
};

int64_t width_of(const Imath::Box2i &box)
{
    return int64_t(box.max.x) - box.min.x + 1;
}

int64_t height_of(const Imath::Box2i &box)
{
    return int64_t(box.max.y) - box.min.y + 1;
}

/* Opening a file allocates by the sizes in its header, so those are checked first. */
Imf::Header read_header(const module_image &image)
{
    memory_stream stream(image);
    int magic_and_version[2];
    stream.read(reinterpret_cast<char *>(magic_and_version), sizeof magic_and_version);
    Imf::Header header;
    header.readFrom(stream, magic_and_version[1]);
    auto check = [&](int64_t width, int64_t height) {
        if (std::min(width, height) < 1 || std::max(width, height) > 65536 ||
            uint64_t(width * height) > image.max_texel_count)
            throw std::runtime_error("its data window or its tiles are empty or past the limit");
    };
    check(width_of(header.dataWindow()), height_of(header.dataWindow()));
    if (header.hasTileDescription())
        check(header.tileDescription().xSize, header.tileDescription().ySize);
    return header;
}

/* The colours of the unnamed layer, or of the first that has some, or else one channel as grey. */
channel_names choose_channels(const Imf::ChannelList &channels)
{
    std::set<std::string> layers;
    channels.layers(layers);
    layers.insert("");
    for (const std::string &layer : layers) {
        std::string prefix = layer.empty() ? "" : layer + ".";
        for (const char *letters : {"RGBA", "rgba", "XYZA"})
            if (channels.findChannel(prefix + letters[0]) &&
                channels.findChannel(prefix + letters[1]))
                return {prefix + letters[0], prefix + letters[1], prefix + letters[2],
                        prefix + letters[3]};
    }
    if (channels.begin() == channels.end())
        throw std::runtime_error("it has no channels");
    for (const char *grey : {"Y", "R"})
        if (channels.findChannel(grey))
            return {grey, "", "", "A"};
    std::string first = channels.begin().name();
    return {first, "", "", first == "A" ? "" : "A"};
}

void read_luminance_and_chroma(memory_stream &stream, const Imath::Box2i &data, texel *out)
{
    Imf::RgbaInputFile file(stream, 0);
    std::vector<Imf::Rgba> halves(size_t(width_of(data) * height_of(data)));
    file.setFrameBuffer(Imf::ComputeBasePointer(halves.data(), data), 1, size_t(width_of(data)));
    file.readPixels(data.min.y, data.max.y);
    for (const Imf::Rgba &value : halves)
        *out++ = {value.r, value.g, value.b, value.a};
}

void read_data_window(const module_image &image, const Imf::Header &header, texel *out)
{
    memory_stream stream(image);
    const Imath::Box2i &data = header.dataWindow();
    if (header.channels().findChannel("RY")) {
        read_luminance_and_chroma(stream, data, out);
        return;
    }
    size_t width = size_t(width_of(data)), count = width * size_t(height_of(data));
    std::fill_n(out, count, texel{0, 0, 0, 1});
    channel_names names = choose_channels(header.channels());
    Imf::FrameBuffer frame;
    for (size_t k = 0; k < 4; k++)
        if (header.channels().findChannel(names[k]))
            frame.insert(names[k], Imf::Slice::Make(Imf::FLOAT, &out[0][k], data, sizeof *out,
                                                    width * sizeof *out));
    Imf::InputFile file(stream, 0);
    file.setFrameBuffer(frame);
    file.readPixels(data.min.y, data.max.y);
    for (size_t i = 0; names[1].empty() && i < count; i++)
        out[i][1] = out[i][2] = out[i][0];
}

void read_texels(const module_image &image, const Imf::Header &header)
{
    const Imath::Box2i &data = header.dataWindow(), &display = header.displayWindow();
    auto *out = static_cast<texel *>(image.texels);
    if (data == display) {
        read_data_window(image, header, out);
        return;
    }
    std::vector<texel> window(size_t(width_of(data) * height_of(data)));
    read_data_window(image, header, window.data());
    const texel empty = {0, 0, 0, header.channels().findChannel("A") ? 0.0F : 1.0F};
    for (int64_t y = display.min.y; y <= display.max.y; y++)
        for (int64_t x = display.min.x; x <= display.max.x; x++)
            *out++ = data.intersects(Imath::V2i(int(x), int(y)))
                         ? window[size_t((y - data.min.y) * width_of(data) + x - data.min.x)]
                         : empty;
}

bool read_exr(module_image *image)
{
    try {
        Imf::Header header = read_header(*image);
        image->width = width_of(header.displayWindow());
        image->height = height_of(header.displayWindow());
        image->is_float = true;
        if (image->texels)
            read_texels(*image, header);
        return true;
    } catch (const std::bad_alloc &) {
        image->is_out_of_memory = true;
    } catch (const std::exception &fault) {
        std::snprintf(image->fault, sizeof image->fault, "%s", fault.what());
    }
    return false;
}

} // namespace

extern "C" MODULE_EXPORT const image_functions openexr_module = {read_exr};
