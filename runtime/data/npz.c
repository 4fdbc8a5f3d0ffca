// NumPy's .npz format: a zip archive in which the array NAME is the member NAME.npy.
#define _GNU_SOURCE // NOLINT(bugprone-reserved-identifier): for fopencookie
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "core/writer.h"
#include "data/zip_archive.h"

#define SUFFIX ".npy"

enum {
    SUFFIX_LENGTH = sizeof SUFFIX - 1,
    MAX_NAME_LENGTH = 1000,
    LIST_LENGTH = 200,
    LISTED_NAME_LENGTH = 60,
    BLOCK_BYTES = 1 << 16,
    DOS_EPOCH = 1 << 5 | 1, // the first of January 1980, as numpy.savez dates its members
};

// ---- Names -------------------------------------------------------------------------------------

static size_t length_without_suffix(const char *name)
{
    size_t length = strlen(name);
    bool has_suffix = length >= SUFFIX_LENGTH && strcmp(name + length - SUFFIX_LENGTH, SUFFIX) == 0;
    return has_suffix ? length - SUFFIX_LENGTH : length;
}

bool npz_is_format(const DataFile *file)
{
    return file->format->read == npz_read;
}

char *npz_member_name(const DataFile *file)
{
    // The last is what numpy.savez calls an array without a name.
    const char *name = file->part ? file->part : file->name ? file->name : "arr_0";
    Writer member = {0};
    writer_bytes(&member, name, length_without_suffix(name));
    writer_printf(&member, SUFFIX);
    return writer_finish(&member);
}

// Null if that member is not an array.
static const char *array_member(const ZipArchive *archive, int64_t index)
{
    const char *name = archive->lib.zip_get_name(archive->zip, (uint64_t)index, 0);
    return name && name[length_without_suffix(name)] ? name : NULL;
}

// Negative if there is none. Of several with one name, NumPy reads the last.
static int64_t find_member(const ZipArchive *archive, const char *wanted)
{
    int64_t index = archive->lib.zip_get_num_entries(archive->zip, 0);
    while (--index >= 0) {
        const char *name = array_member(archive, index);
        if (name && strcmp(name, wanted) == 0)
            break;
    }
    return index;
}

// A name comes from the file, and must not drive the terminal that shows it.
static void write_name(Writer *out, const char *member)
{
    size_t length = length_without_suffix(member);
    for (size_t i = 0; i < length && i < LISTED_NAME_LENGTH; i++)
        writer_bytes(out, (unsigned char)member[i] < ' ' ? "?" : &member[i], 1);
    writer_printf(out, "%s", length > LISTED_NAME_LENGTH ? "..." : "");
}

static gpuc_status fail_with_list(const ZipArchive *archive, const DataFile *file)
{
    char list[2 * LIST_LENGTH];
    Writer out = writer_start(list, sizeof list);
    int64_t unlisted = 0;
    for (int64_t i = 0, count = archive->lib.zip_get_num_entries(archive->zip, 0); i < count; i++) {
        const char *name = array_member(archive, i);
        if (name && out.length >= LIST_LENGTH) {
            unlisted++;
        } else if (name) {
            writer_printf(&out, "%s`", out.length > 0 ? ", " : "");
            write_name(&out, name);
            writer_printf(&out, "`");
        }
    }
    if (unlisted > 0)
        writer_printf(&out, " and %" PRId64 " more", unlisted);
    if (out.length == 0)
        return file_fail(file, "it is a zip archive with no .npy file in it");
    if (file->part)
        return file_fail(file, "it has no member `%s`; it has %s", file->part, list);
    if (file->name)
        return file_fail(file, "it has no member `%s`; pick one of %s with %s=%s:MEMBER",
                         file->name, list, file->name, file->path);
    return file_fail(file, "it has several members; pick one of %s with %s:MEMBER", list,
                     file->path);
}

// Negative if there is none, or more than one.
static int64_t find_only_member(const ZipArchive *archive)
{
    int64_t found = -1;
    for (int64_t i = 0, count = archive->lib.zip_get_num_entries(archive->zip, 0); i < count; i++) {
        if (array_member(archive, i) && found >= 0)
            return -1;
        found = array_member(archive, i) ? i : found;
    }
    return found;
}

static gpuc_status choose_member(const ZipArchive *archive, const DataFile *file, int64_t *index)
{
    char *wanted = npz_member_name(file);
    if (!wanted)
        return device_out_of_memory(file->device);
    *index = file->part || file->name ? find_member(archive, wanted) : -1;
    free(wanted);
    if (*index < 0 && !file->part)
        *index = find_only_member(archive);
    return *index < 0 ? fail_with_list(archive, file) : GPUC_OK;
}

// ---- Reading -----------------------------------------------------------------------------------

// What lies under the stream from which the reader of .npy files takes a member.
typedef struct {
    const ZipArchive *archive;
    uint64_t index;
    zip_file_t *opened;
    off64_t position;
    bool has_failed;
} MemberReader;

static ssize_t member_read(void *context, char *bytes, size_t wanted)
{
    MemberReader *reader = context;
    zip_int64_t count = reader->archive->lib.zip_fread(reader->opened, bytes, wanted);
    reader->has_failed |= count < 0;
    reader->position += count > 0 ? count : 0;
    return count;
}

// A compressed member can only tell its position, or start again.
static int member_seek(void *context, off64_t *offset, int whence)
{
    MemberReader *reader = context;
    const ZipArchive *archive = reader->archive;
    if (*offset != 0 || whence == SEEK_END || reader->has_failed)
        return -1;
    if (whence == SEEK_SET) {
        zip_file_t *again = archive->lib.zip_fopen_index(archive->zip, reader->index, 0);
        if (!again)
            return -1;
        archive->lib.zip_fclose(reader->opened);
        reader->opened = again;
        reader->position = 0;
    }
    *offset = reader->position;
    return 0;
}

// The reader of .npy files checks its header against the member's size, so that must be credible.
static gpuc_status check_member(const DataFile *member, const zip_stat_t *entry, uint64_t available)
{
    if (entry->encryption_method != ZIP_EM_NONE)
        return file_fail(member, "it is encrypted");
    if (entry->comp_method != ZIP_CM_STORE && entry->comp_method != ZIP_CM_DEFLATE)
        return file_fail(member,
                         "it is compressed with zip's method %u; save it with numpy.savez or "
                         "numpy.savez_compressed",
                         entry->comp_method);
    uint64_t stored = entry->comp_size < available ? entry->comp_size : available;
    if (entry->size / (entry->comp_method == ZIP_CM_STORE ? 1 : MAX_DEFLATE_RATIO) > stored)
        return file_fail(member,
                         "the archive is damaged: it claims %" PRIu64
                         " bytes for this member, more than its %" PRIu64 " bytes of data can hold",
                         entry->size, stored);
    return GPUC_OK;
}

static gpuc_status decode_member(MemberReader *reader, DataFile *member)
{
    cookie_io_functions_t functions = {.read = member_read, .seek = member_seek};
    if (!(member->stream = fopencookie(reader, "rb", functions)))
        return device_out_of_memory(member->device);
    char block[BLOCK_BYTES];
    setvbuf(member->stream, block, _IOFBF, sizeof block);
    gpuc_status status = npy_read(member);
    fclose(member->stream);

    // libzip compares the CRC at the end. Damage explains any other error, so it comes first.
    while (member_read(reader, block, sizeof block) > 0)
        continue;
    const ZipArchive *archive = reader->archive;
    return reader->has_failed
               ? archive_fail(archive, member, archive->lib.zip_file_get_error(reader->opened))
               : status;
}

static gpuc_status read_member(const ZipArchive *archive, DataFile *file, uint64_t index)
{
    const Libzip *lib = &archive->lib;
    zip_stat_t entry;
    if (lib->zip_stat_index(archive->zip, index, 0, &entry) != 0)
        return archive_fail(archive, file, lib->zip_get_error(archive->zip));
    char place[PATH_MAX + LIST_LENGTH];
    Writer out = writer_start(place, sizeof place);
    writer_printf(&out, "%s:", file->path);
    write_name(&out, entry.name);
    DataFile member = *file;
    member.path = place;
    member.size = entry.size;

    gpuc_status status = check_member(&member, &entry, file->size);
    if (status != GPUC_OK)
        return status;
    MemberReader reader = {archive, index, .opened = lib->zip_fopen_index(archive->zip, index, 0)};
    if (!reader.opened)
        return archive_fail(archive, &member, lib->zip_get_error(archive->zip));
    status = decode_member(&reader, &member);
    lib->zip_fclose(reader.opened);
    file->array = member.array;
    return status;
}

gpuc_status npz_read(DataFile *file)
{
    ZipArchive archive;
    int64_t index = -1;
    gpuc_status status =
        archive_open(&archive, file, (StreamRange){file->stream, 0, file->size}, NULL);
    if (status == GPUC_OK)
        status = choose_member(&archive, file, &index);
    if (status == GPUC_OK)
        status = read_member(&archive, file, (uint64_t)index);
    archive_close(&archive);
    return status;
}

// ---- Writing -----------------------------------------------------------------------------------

// What the file holds now. A pipe holds nothing. The caller closes `old->stream`, if there is one.
static gpuc_status open_old(ZipArchive *archive, const DataFile *file, StreamRange *old)
{
    struct stat status;
    if (stat(file->path, &status) == 0 && S_ISREG(status.st_mode)) {
        old->stream = fopen(file->path, "rb");
        if (!old->stream || fstat(fileno(old->stream), &status) != 0)
            return file_fail_errno(file, errno);
        old->size = (uint64_t)status.st_size;
    }
    gpuc_status result = archive_open(archive, file, *old, file->stream);
    if (result != GPUC_BAD_REQUEST)
        return result;
    return device_fail(file->device, result,
                       "%s; an .npz output keeps the file's other members, so remove the file or "
                       "name another",
                       gpuc_device_error(file->device)->message);
}

static void close_old(ZipArchive *archive, StreamRange old)
{
    archive_close(archive);
    if (old.stream)
        fclose(old.stream);
}

gpuc_status npz_admit(const DataFile *file)
{
    gpuc_status status = npy_admit(file);
    if (status != GPUC_OK || !file->writing)
        return status;
    if (file->part && strlen(file->part) > MAX_NAME_LENGTH)
        return file_fail(file, "a member's name has at most %d bytes", MAX_NAME_LENGTH);
    ZipArchive archive = {0};
    StreamRange old = {0};
    status = open_old(&archive, file, &old);
    close_old(&archive, old);
    return status;
}

// Stored and not deflated, as by numpy.savez: computed floats barely shrink.
static bool put_member(const ZipArchive *archive, const NpzMember *member)
{
    const Libzip *lib = &archive->lib;
    zip_source_t *source = archive_source(archive, member->bytes);
    int64_t index = find_member(archive, member->name);
    if (index < 0)
        index = lib->zip_file_add(archive->zip, member->name, source, ZIP_FL_ENC_GUESS);
    else if (lib->zip_file_replace(archive->zip, (uint64_t)index, source, 0) != 0)
        index = -1;
    if (index < 0)
        lib->zip_source_free(source);
    return index >= 0 &&
           lib->zip_set_file_compression(archive->zip, (uint64_t)index, ZIP_CM_STORE, 0) == 0 &&
           lib->zip_file_set_dostime(archive->zip, (uint64_t)index, 0, DOS_EPOCH, 0) == 0;
}

static gpuc_status write_archive(const DataFile *file)
{
    ZipArchive archive = {0};
    StreamRange old = {0};
    gpuc_status status = open_old(&archive, file, &old);
    bool written = archive.zip != NULL;
    for (size_t i = 0; written && i < file->member_count; i++)
        written = put_member(&archive, &file->members[i]);
    if (written && archive.lib.zip_close(archive.zip) == 0)
        archive.zip = NULL;
    else if (archive.zip)
        status = archive_fail(&archive, file, archive.lib.zip_get_error(archive.zip));
    close_old(&archive, old);
    return status;
}

// libzip goes back to fill in each member's header, and counts offsets from the stream's start.
gpuc_status npz_write(const DataFile *file)
{
    struct stat kind;
    if (fstat(fileno(file->stream), &kind) == 0 && S_ISREG(kind.st_mode) && kind.st_size == 0)
        return write_archive(file);
    DataFile copy = *file;
    if (!(copy.stream = tmpfile()))
        return file_fail_errno(file, errno);
    gpuc_status status = write_archive(&copy);
    bool is_whole = status == GPUC_OK && fseeko(copy.stream, 0, SEEK_SET) == 0;
    char block[BLOCK_BYTES];
    for (size_t count; is_whole && (count = fread(block, 1, sizeof block, copy.stream)) > 0;)
        is_whole = fwrite(block, 1, count, file->stream) == count;
    if (status == GPUC_OK && (!is_whole || ferror(copy.stream)))
        status = file_fail_errno(file, errno);
    fclose(copy.stream);
    return status;
}
