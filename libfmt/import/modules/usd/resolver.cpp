/* Gives OpenUSD only the files that main.c opens, and passes on its messages. */
#include "import/modules/usd/shim.h"

#include <pxr/base/plug/registry.h>
#include <pxr/base/tf/diagnosticMgr.h>
#include <pxr/base/work/threadLimits.h>
#include <pxr/usd/ar/defineResolver.h>
#include <pxr/usd/ar/filesystemAsset.h>
#include <pxr/usd/ar/inMemoryAsset.h>
#include <pxr/usd/usd/schemaRegistry.h>

#include <sys/mman.h>
#include <unistd.h>

using namespace pxr;
using std::string;

/* False only while OpenUSD reads its own schemas, before it has seen the scene. */
static bool is_confined;
/* main.c has given the reason for each, so OpenUSD need not mention them again. */
static std::set<string> unopened; // NOLINT(cert-err58-cpp): an empty set cannot throw.

class SceneblobResolver final : public ArResolver
{
    string _CreateIdentifier(const string &name, const ArResolvedPath &anchor) const override
    {
        const layer_file *file =
            anchor ? open_layer(anchor.GetPathString().c_str(), name.c_str()) : nullptr;
        if (anchor && !file && is_layer_name(name.c_str()))
            unopened.insert(name);
        return file ? file->identifier : name;
    }

    ArResolvedPath _Resolve(const string &identifier) const override
    {
        return ArResolvedPath(!is_confined || find_layer(identifier.c_str()) ? identifier : "");
    }

    string _GetExtension(const string &identifier) const override
    {
        const layer_file *file = find_layer(identifier.c_str());
        return file ? file->format : ArResolver::_GetExtension(identifier);
    }

    std::shared_ptr<ArAsset> _OpenAsset(const ArResolvedPath &path) const override
    {
        if (!is_confined)
            return ArFilesystemAsset::Open(path);
        const layer_file *file = find_layer(path.GetPathString().c_str());
        if (!file)
            return nullptr;
        std::shared_ptr<const char> bytes((const char *)file->bytes.data, [](const char *) {});
        return ArInMemoryAsset::FromBuffer(bytes, file->bytes.size_bytes);
    }

    string _CreateIdentifierForNewAsset(const string &, const ArResolvedPath &) const override
    {
        return {};
    }

    ArResolvedPath _ResolveForNewAsset(const string &) const override
    {
        return {};
    }

    std::shared_ptr<ArWritableAsset> _OpenAssetForWrite(const ArResolvedPath &,
                                                        WriteMode) const override
    {
        return nullptr;
    }
};

namespace
{
class Messages final : public TfDiagnosticMgr::Delegate
{
  public:
    explicit Messages(const char *path) : input_path(path)
    {
    }

  private:
    const char *input_path;

    void IssueError(const TfError &error) override
    {
        pass_on(error);
    }

    void IssueWarning(const TfWarning &warning) override
    {
        pass_on(warning);
    }

    void IssueStatus(const TfStatus &) override
    {
    }

    /* If this returned, OpenUSD would leave a crash report in the temporary folder. */
    void IssueFatalError(const TfCallContext &, const string &) override
    {
        helper_exit(HELPER_RUNNING);
    }

    void pass_on(const TfDiagnosticBase &message)
    {
        /* What follows names the stage by its address, which differs from run to run. */
        string text = message.GetCommentary();
        text = text.substr(0, std::min(text.find('\n'), text.find(" (instantiating stage")));
        /* Older exporters bind materials so, and the bindings count. */
        if (text.find("MaterialBindingAPI is not applied") != string::npos)
            return;
        for (const string &name : unopened)
            if (text.find("@" + name + "@") != string::npos)
                return;
        helper_emit_text(HELPER_WARNING, (string(input_path) + ": " + text).c_str());
    }
};
} // namespace

bool confine_openusd(const char *input_path)
{
    /* OpenUSD takes a resolver only from a plug-in, which it knows only from a file. */
    static const char plug_in[] = R"({"Plugins": [{"Name": "sceneblob", "Type": "library",
        "LibraryPath": "", "Info": {"Types": {"SceneblobResolver": {"bases": ["ArResolver"]}}}}]})";
    int file = memfd_create("plugInfo.json", 0);
    if (file < 0 || write(file, plug_in, sizeof plug_in - 1) < 0)
        return false;
    WorkSetConcurrencyLimit(1);
    TfDiagnosticMgr::GetInstance().AddDelegate(new Messages(input_path));
    PlugRegistry::GetInstance().RegisterPlugins("/proc/self/fd/" + std::to_string(file));
    Ar_DefineResolver<SceneblobResolver, ArResolver>();
    ArSetPreferredResolver("SceneblobResolver");
    UsdSchemaRegistry::GetInstance();
    is_confined = true;
    return dynamic_cast<SceneblobResolver *>(&ArGetUnderlyingResolver()) &&
           ArGetRegisteredURISchemes().empty();
}
